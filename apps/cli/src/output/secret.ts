import type { SessionPlan } from "@rollcall/acp-host/setup";
import { childEnvironment } from "@rollcall/acp-transport";
import { isSecretValue, Masker, secretsOfSettings } from "@rollcall/helpers";

export const apiKey: string | undefined = process.env.ROLLCALL_API_KEY?.trim() || undefined;

/** Hides credentials in all that the command prints. Those of the config and the flags are added as they are read. */
export const masker: Masker = new Masker(childEnvironment().secrets);

export function maskSecretsOf({ engine, engineOptions, sessionOptions }: SessionPlan): void {
  const { apiKey: key = "", endpoint } = engineOptions;
  masker.add([key, endpoint?.apiKey ?? ""].filter(isSecretValue));
  masker.add(
    [engine, engineOptions, endpoint, ...(sessionOptions.mcpServers ?? [])].flatMap(secretsOfSettings),
  );
}
