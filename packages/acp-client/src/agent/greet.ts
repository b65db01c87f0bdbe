import packageJson from "../../package.json" with { type: "json" };
import { localFiles } from "../bridges/local-files.js";
import { checkPrices } from "../turn/cost.js";
import type { Agent, ConnectOptions, FileAccess } from "../types/agent.js";
import { clientMethods } from "./client-methods.js";
import { type Confined, confineFiles } from "./confined.js";
import { ConnectedAgent } from "./connected-agent.js";
import { offeredProtocols, shakeHands } from "./handshake.js";
import type { Inbox } from "./inbox.js";
import type { Link } from "./link.js";

/** Under a custom `spawn` the agent may be on another machine, or in a sandbox that the file bridge would lead out of. */
export function diskAccess(options: ConnectOptions): { sharesDisk: boolean; files: FileAccess | undefined } {
  const { sharesDisk = !options.spawn || options.files === true, files = sharesDisk } = options;
  return { sharesDisk, files: files === true ? localFiles : files || undefined };
}

/** Turns a process that has been started into an agent. */
export async function greet(
  link: Link,
  inbox: Inbox,
  options: ConnectOptions & { cwd: string; protocolVersion: number },
  confined?: Confined,
): Promise<Agent> {
  const { sharesDisk, files: asked } = diskAccess(options);
  const files = asked && confined ? confineFiles(asked, confined) : asked;
  const prices = checkPrices(options.prices);
  const terminal = options.terminal !== false;
  const { raw, context } = await shakeHands(link, {
    offered: offeredProtocols(options.protocolVersion),
    offer: {
      info: options.clientInfo ?? { name: "rollcall", version: packageJson.version },
      files: files !== undefined,
      terminal,
      meta: link.dialect.clientMeta,
    },
    argv: "transport" in options ? [] : [options.command, ...(options.args ?? [])],
    echoed: () => inbox.echoed,
  });
  const agentContext = {
    ...context,
    cwd: options.cwd,
    files,
    sharesDisk,
    confined,
    terminal,
    protectedPaths: options.protectedPaths,
    prices,
  };
  inbox.open(agentContext, clientMethods(agentContext, { terminal }, options.onQuestion));
  return new ConnectedAgent(agentContext, inbox.sessions, raw);
}
