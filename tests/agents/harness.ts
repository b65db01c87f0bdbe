import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Agent, type ConnectOptions, connect } from "@rollcall/acp-client";
import { connectOptions, type EngineOptions, engines } from "@rollcall/engine-profiles";
import { type Recipe, recipes } from "@rollcall/engine-profiles/recipes";
import { execa, type Options, type ResultPromise } from "execa";
import { onTestFinished, type TestContext } from "vitest";
import { type Lab, openLab } from "../../packages/acp-verify/src/lab/lab.js";

export const cliPath = fileURLToPath(new URL("../../apps/cli/dist/rollcall.js", import.meta.url));

const cache = fileURLToPath(new URL("../../.agents/cache", import.meta.url));

/** The ids of the engines that run for real. `AGENTS_ONLY=a,b` narrows them. */
export const chosenEngines = engines
  .filter(({ id, source }) => source === "measured" && id in recipes)
  .map(({ id }) => id)
  .filter((id) => process.env.AGENTS_ONLY?.split(",").includes(id) ?? true);

/** Those for the tests outside the cross-engine suite, which `AGENTS_QUICK=1` narrows to two. */
export const realEngines = chosenEngines.filter(
  (id) => process.env.AGENTS_QUICK !== "1" || ["kimi", "grok"].includes(id),
);

export function skipUnlessReal(id: string, test: Pick<TestContext, "skip">): void {
  test.skip(!realEngines.includes(id), `AGENTS_ONLY or AGENTS_QUICK leaves out ${id}`);
}

/** Whether the engine starts the MCP servers that a session is given. */
export function takesMcpServers(id: string): boolean {
  return !engines.find((engine) => engine.id === id)?.limits?.some((limit) => limit.id === "no-mcp");
}

type CliOptions = Pick<Options, "env" | "input" | "cwd">;

export interface EngineLab extends Lab {
  recipe: Recipe;
  /** `--endpoint URL --model NAME`. */
  endpointFlags: string[];
  /** The environment in which the command finds the lab's home, state and key. */
  cliEnv: Record<string, string>;
  connectOptions(overrides?: EngineOptions): Promise<ConnectOptions>;
  /** The agent is closed with the test. */
  connect(this: void, overrides?: EngineOptions): Promise<Agent>;
  /** Runs the built command in the workspace. A failure resolves too, with its `exitCode`. */
  cli(args: readonly string[], options?: CliOptions): ResultPromise<{ reject: false }>;
  /** `rollcall run ENGINE PROMPT` against the scripted model. */
  run(prompt: string, flags?: readonly string[], options?: CliOptions): ResultPromise<{ reject: false }>;
}

/** A lab that lasts as long as the running test. A concurrent test must pass its context. */
export async function labFor(
  id: string,
  test: Pick<TestContext, "onTestFinished"> = { onTestFinished },
): Promise<EngineLab> {
  const profile = engines.find((engine) => engine.id === id);
  const recipe = recipes[id];
  if (!profile || !recipe) throw new Error(`No engine with a recipe is called ${id}.`);
  const lab = await openLab({ profile, recipe, cache });
  test.onTestFinished(() => lab.close());

  const { url = "", model = "", apiKey = "" } = lab.options.endpoint ?? {};
  const self: EngineLab = {
    ...lab,
    recipe,
    endpointFlags: ["--endpoint", url, "--model", model],
    cliEnv: { ...lab.env, ROLLCALL_HOME: join(lab.state, "cli"), ROLLCALL_API_KEY: apiKey },
    connectOptions: (overrides) =>
      connectOptions(lab.profile, {
        ...lab.options,
        ...overrides,
        env: { ...lab.options.env, ...overrides?.env },
      }),
    async connect(overrides) {
      const agent = await connect(await self.connectOptions(overrides));
      test.onTestFinished(() => agent.close());
      return agent;
    },
    cli: (args, options) =>
      execa(process.execPath, [cliPath, ...args], {
        cwd: lab.workspace,
        ...options,
        env: { ...self.cliEnv, ...options?.env },
        extendEnv: false,
        reject: false,
      }),
    run: (prompt, flags = [], options) =>
      self.cli(["run", id, prompt, ...self.endpointFlags, ...flags], options),
  };
  return self;
}
