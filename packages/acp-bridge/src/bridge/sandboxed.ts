// The editor runs outside the sandbox, so whatever the engine asks it to do has to pass the sandbox's limits here.

import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { type Notice, RollcallError, RpcError, type Sandbox } from "@rollcall/acp-client";
import { entriesOf, fieldsOf, messageOf, methodNotFound, rpcCodes, textOf } from "@rollcall/helpers";
import { type Bridge, sendEvent } from "./bridge.js";

/** An editor may start its agents anywhere, and the engine starts before a session names its folder. */
export function checkWorkspace(cwd: string | undefined): void {
  if (cwd !== undefined || !["/", homedir()].includes(process.cwd())) return;
  const message = `The bridge was started in ${process.cwd()}, and the sandbox would let the agent write all of it`;
  throw new RollcallError("invalid-option", message, {
    hint: "Start the bridge in the project's folder, or name that as its working folder.",
  });
}

/** Throws for a request that would lead out of the sandbox. The engine runs its commands itself, inside. */
export function checkEngineRequest(sandbox: Sandbox, method: string, params: unknown): void {
  if (method.startsWith("terminal/")) throw methodNotFound(method);
  if (!method.startsWith("fs/")) return;
  const path = textOf(fieldsOf(params).path) ?? "";
  if (!isAbsolute(path)) throw new RpcError(rpcCodes.invalidParams, "The path must be absolute");
  try {
    // An editor may drop a `..` before it follows a link, or after.
    for (const form of [path, resolve(path)]) {
      sandbox.checkAccess(form, method === "fs/read_text_file" ? "read" : "write");
    }
  } catch (error) {
    throw new RpcError(rpcCodes.internalError, messageOf(error));
  }
}

/** Takes the params of a request that opens a session. */
export async function prepareSession(sandbox: Sandbox, params: unknown): Promise<void> {
  const { cwd, additionalDirectories, mcpServers } = fieldsOf(params);
  const folders = [cwd, additionalDirectories].flat().flatMap((folder) => textOf(folder) ?? []);
  const urls = entriesOf(mcpServers).flatMap(({ url }) => textOf(url) ?? []);
  await sandbox.prepareSession({ folders, urls }).catch((error: unknown) => {
    const text = [messageOf(error), textOf(fieldsOf(error).hint)].filter(Boolean).join(". ");
    throw new RpcError(rpcCodes.invalidParams, text);
  });
}

/** Gives a function that shows each of the sandbox's notices once, in the log and in the running turns. */
export function noticeReporter(
  bridge: () => Bridge | undefined,
  onLog: ((line: string) => void) | undefined,
): (notice: Notice) => void {
  const shown = new Set<string>();
  return (notice) => {
    if (shown.has(notice.text)) return;
    shown.add(notice.text);
    onLog?.(notice.text);
    const open = bridge();
    for (const id of open?.sessions.open ?? []) {
      if (open?.sessions.turnsOf(id).length) sendEvent(open, id, { type: "notice", ...notice });
    }
  };
}
