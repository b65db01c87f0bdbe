export { isAgentUrl, isLoopback, maskUrl, refuseRemoteUrl, refuseUrl } from "./agent-url.js";
export { elapsedMs, longestTimerMs, onAbort, waitAtMost } from "./deadline.js";
export * from "./errors.js";
export * from "./fields.js";
export { AsyncContext, abortError, bindHandlers, refuseUnknownOptions } from "./options.js";
export { htmlPage } from "./page.js";
export {
  isCredentialField,
  isCredentialVariable,
  secretsOfSettings,
  secretsOfVariable,
} from "./secrets/credentials.js";
export { createMask, MASKED, type Mask, Masker, maskJson, type TextFilter } from "./secrets/mask.js";
export { isSecretValue, replaceKeyShapes } from "./secrets/values.js";
export { createTemporaryFolder, type TemporaryFolder } from "./temporary-folder.js";
export * from "./text.js";
export { decodeUserText, namesStdin, readAtMost, readBytes, readUserFile } from "./user-file.js";
