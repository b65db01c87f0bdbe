export { isAgentUrl, isLoopback, maskUrl, refuseRemoteUrl, refuseUrl } from "./agent-url.js";
export { elapsedMs, longestTimerMs, onAbort, waitAtMost } from "./deadline.js";
export { isEscaped, isNestedTooDeeply, MAX_DEPTH } from "./depth.js";
export {
  asUpgradeError,
  type ErrorCode,
  type ErrorDetails,
  type ErrorKind,
  type ExitStatus,
  type FailureReason,
  messageOf,
  methodNotFound,
  RollcallError,
  RpcError,
  rpcCodes,
  throwAsStartFailure,
} from "./errors.js";
export * from "./fields.js";
export { byteSizeOf, formatPath } from "./fields.js";
export { AsyncContext, abortError, bindHandlers, refuseUnknownOptions } from "./options.js";
export { htmlPage } from "./page.js";
export { isCredentialField, isCredentialVariable, secretsOfVariable } from "./secrets/credentials.js";
export { createMask, MASKED, type Mask, Masker, type TextFilter } from "./secrets/mask.js";
export { maskJson } from "./secrets/mask-json.js";
export { secretsOfSettings } from "./secrets/settings.js";
export { isSecretValue, replaceKeyShapes } from "./secrets/values.js";
export { createTemporaryFolder, type TemporaryFolder } from "./temporary-folder.js";
export * from "./text.js";
export { decodeUserText, namesStdin, readAtMost, readBytes, readUserFile } from "./user-file.js";
