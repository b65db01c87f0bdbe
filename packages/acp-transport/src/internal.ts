// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.

export { isAgentUrl, isLoopback, maskUrl, refuseRemoteUrl, refuseUrl } from "./agent-url.js";
export { byteSizeOf } from "./byte-size.js";
export { messageOf } from "./errors.js";
export * from "./fields.js";
export { isNestedTooDeeply, MAX_DEPTH } from "./framing/depth.js";
export { formatPath } from "./key-path.js";
export { logInAtTerminal } from "./process/at-terminal.js";
export { elapsedMs, onAbort, waitAtMost } from "./process/deadline.js";
export { rpcCodes } from "./rpc/codes.js";
export { Masker, type TextFilter } from "./secrets/mask.js";
export { maskJson } from "./secrets/mask-json.js";
export { secretsOfSettings } from "./secrets/settings.js";
export { isSecretValue } from "./secrets/values.js";
export { createTemporaryFolder, type TemporaryFolder } from "./temporary-folder.js";
export { decodeUserText, namesStdin, readBytes, readUserFile } from "./user-file.js";
