import type { ConnectOptions, DeclaredCapabilities, Sandbox } from "@rollcall/acp-client";
import type { RelayedAgent } from "@rollcall/acp-client/relay";
import type { ChildPeer, Peer } from "@rollcall/acp-transport";
import type { Sessions } from "./sessions.js";

/** What the two directions of one bridge share. */
export interface Bridge {
  readonly options: ConnectOptions;
  readonly declared: DeclaredCapabilities;
  readonly engine: ChildPeer;
  readonly editor: Peer;
  readonly sessions: Sessions;
  readonly sandbox: Sandbox | undefined;
  /** Set once the handshake is done. Until then frames pass unchanged. */
  agent?: RelayedAgent;
  editorSupports?: { forms: boolean; notices: boolean };
  /** Whether the engine sent `initialize` back. */
  echoed?: boolean;
}
