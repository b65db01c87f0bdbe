import { mergeEnv } from "@rollcall/executable-resolver";
import { isCredentialVariable, isSecretValue, secretsOfVariable } from "@rollcall/helpers";
import type { LaunchOptions } from "./types.js";

type EnvironmentOptions = Pick<LaunchOptions, "env" | "passEnv">;

interface ChildEnvironment {
  env: Record<string, string>;
  /** Names of the inherited variables that were left out. */
  withheld: string[];
  /** The values to mask, whether the child gets them or not. */
  secrets: string[];
}

/** This process's environment less what looks like a credential, with `env` set over it. */
export function childEnvironment({ env = {}, passEnv = [] }: EnvironmentOptions = {}): ChildEnvironment {
  const explicit = new Set(Object.keys(env).map(canonical));
  const inherited = Object.entries(process.env);
  const isWithheld = ([name, value]: [string, string | undefined]) =>
    isCredentialVariable(name, value) && !explicit.has(canonical(name)) && !isPassed(name, passEnv);
  const secrets = [...inherited, ...Object.entries(env)].flatMap(([name, value = ""]) =>
    secretsOfVariable(name, value),
  );
  const withheld = inherited.filter(isWithheld).map(([name]) => name);
  const kept = Object.fromEntries(inherited.filter((entry) => !isWithheld(entry)));
  return { env: mergeEnv(kept, env), withheld: withheld.sort(), secrets: [...new Set(secrets)] };
}

/** What a command of the agent gets: the agent's environment, less the credentials meant for the agent itself. */
export function terminalEnvironment(
  agentEnv: Readonly<Record<string, string>>,
  { env = {}, secrets = [] }: Pick<LaunchOptions, "env" | "secrets">,
): Record<string, string> {
  // An explicit entry may hold a key under any name, inside a JSON configuration for instance.
  const holdsSecret = (value = "") =>
    secrets.some((secret) =>
      isSecretValue(secret) ? value.includes(secret) : secret !== "" && value === secret,
    );
  return Object.fromEntries(
    Object.entries(agentEnv).filter(
      ([name, value]) => !isCredentialVariable(name, value) && !holdsSecret(env[name]),
    ),
  );
}

function isPassed(name: string, passEnv: readonly string[] | "all"): boolean {
  if (passEnv === "all") return true;
  return passEnv
    .map(canonical)
    .some((pattern) =>
      pattern.endsWith("*") ? canonical(name).startsWith(pattern.slice(0, -1)) : canonical(name) === pattern,
    );
}

function canonical(name: string): string {
  return process.platform === "win32" ? name.toUpperCase() : name;
}
