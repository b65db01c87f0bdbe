export {
  createMask,
  type ErrorCode,
  type ErrorDetails,
  type ExitStatus,
  RollcallError,
  RpcError,
} from "@rollcall/helpers";
export { createMessagePeer, type MessagePeerOptions, type MessageTransport } from "./message-peer.js";
export { childEnvironment } from "./process/environment.js";
export { launch } from "./process/launch.js";
export { logInAtTerminal } from "./process/launcher.js";
export { spawnLocal } from "./process/spawn-local.js";
export type {
  ChildHandle,
  ChildPeer,
  InstallLocations,
  LaunchOptions,
  Spawn,
  SpawnRequest,
} from "./process/types.js";
export { createPeer } from "./rpc/connection.js";
export type { Peer, PeerHandlers, PeerOptions, Tap } from "./rpc/types.js";
export { recordTranscript } from "./tap/transcript.js";
