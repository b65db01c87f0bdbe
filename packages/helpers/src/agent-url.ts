import { RollcallError } from "./errors.js";
import { secretsOfSettings } from "./secrets/credentials.js";
import { createMask } from "./secrets/mask.js";

/** An engine whose `command` is such a URL is reached over the network, and no process is started. */
export function isAgentUrl(command: string): boolean {
  return /^(?:https?|wss?):\/\/\S*$/i.test(command);
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The URL as it may be shown and stored. A user name, a query or a long random part can be a credential. */
export function maskUrl(url: string): string {
  const masked = url.replace(/(?<=^[^/]*\/\/)[^/?]*@/, "***@").replace(/\?.*/s, "?***");
  return createMask(secretsOfSettings({ url: masked }))(masked);
}

/** For a feature that has to start the agent itself. */
export function refuseUrl({ command }: { command: string }, feature: string): void {
  if (!isAgentUrl(command)) return;
  const message = `${feature} needs an agent that Rollcall starts, and ${maskUrl(command)} is a URL`;
  throw new RollcallError("unsupported", message);
}

/** For a feature that works on this machine's files or ports. An agent at a loopback URL is taken to share them. */
export function refuseRemoteUrl({ command }: { command: string }, feature: string): void {
  if (!isAgentUrl(command) || (URL.canParse(command) && isLoopback(new URL(command)))) return;
  throw new RollcallError(
    "unsupported",
    `${feature} needs an agent on this machine, and ${maskUrl(command)} is not`,
  );
}
