import type { Handshake, Protocol } from "../protocol/protocol.js";
import type { FileAccess } from "../types/agent.js";
import type { Capabilities } from "../types/capabilities.js";
import type { SteeringRoute } from "../types/dialect.js";
import type { Prices } from "../types/events.js";
import type { Confined } from "./confined.js";
import type { Link } from "./link.js";

/** What the sessions of one initialized agent share. */
export interface AgentContext {
  link: Link;
  protocol: Protocol;
  handshake: Handshake;
  capabilities: Capabilities;
  steering: SteeringRoute | undefined;
  cwd: string;
  files: FileAccess | undefined;
  /** Whether the terminal bridge is on. */
  terminal?: boolean;
  protectedPaths?: readonly string[];
  prices?: Prices;
  /** Whether the agent sees the same files as this process. */
  sharesDisk: boolean;
  confined?: Confined;
  /** Runs `attempt`, and once more after a silent login if the agent asks for one and `mayRetry` agrees. */
  withLogin: <Result>(attempt: () => Promise<Result>, mayRetry?: () => boolean) => Promise<Result>;
}
