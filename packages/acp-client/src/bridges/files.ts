import type { ReadTextFileResponse, WriteTextFileResponse } from "@agentclientprotocol/sdk";
import { RpcError } from "@rollcall/acp-transport";
import { type Fields, fieldsOf, messageOf, rpcCodes } from "@rollcall/helpers";
import * as z from "zod/mini";
import { type GatedScope, permissionDenied } from "../permissions/gate.js";
import { absolutePath, isInside, realPath } from "../permissions/paths.js";
import type { FileAccess } from "../types/agent.js";
import { maybe, paramsOf } from "../wire/lenient.js";

const count = maybe(z.number().check(z.gte(0)));
const readParams = z.object({ path: z.string(), line: count, limit: count });
const writeParams = z.object({ path: z.string(), content: z.string() });

/** Throws for a path that leads outside the workspace and is no plan file. */
function locate(session: GatedScope, given: string): { path: string; isPlan: boolean } {
  const path = absolutePath(given, session.cwd);
  const isPlan = session.context.link.dialect.isPlanFile?.(realPath(path)) === true;
  if (isPlan || isInside(path, session.roots)) return { path, isPlan };
  throw permissionDenied(`${given} is outside the workspace (${session.roots.join(", ")})`);
}

function lineWindow(text: string, line = 1, limit?: number): string {
  if (line <= 1 && limit === undefined) return text;
  const first = Math.max(line - 1, 0);
  return text
    .split(/(?<=\n)/)
    .slice(first, limit === undefined ? undefined : first + limit)
    .join("");
}

export async function readFile(
  session: GatedScope,
  files: FileAccess,
  params: Fields,
): Promise<ReadTextFileResponse> {
  const { path: given, line, limit } = paramsOf(readParams, params);
  const { path, isPlan } = locate(session, given);
  const verdict = await session.gate.policy.judge({
    id: "",
    title: "",
    kind: "read",
    status: "pending",
    paths: [path],
    diffs: [],
  });
  if (verdict.decision === "deny") throw permissionDenied(verdict.reason);
  try {
    return { content: lineWindow(await files.read(path), line, limit) };
  } catch (error) {
    const { code } = fieldsOf(error);
    if (code !== "ENOENT" && code !== "ENOTDIR") throw new RpcError(rpcCodes.internalError, messageOf(error));
    // An agent reads its plan before it has written one.
    if (isPlan || session.context.link.dialect.missingFileIsEmpty) return { content: "" };
    // Agents look for either of these two phrases, and not for the code.
    throw new RpcError(rpcCodes.resourceNotFound, `Resource not found: ${given} (ENOENT)`, {
      data: { uri: given },
    });
  }
}

export async function writeFile(
  session: GatedScope,
  files: FileAccess,
  params: Fields,
  signal: AbortSignal,
): Promise<WriteTextFileResponse> {
  const { path: given, content } = paramsOf(writeParams, params);
  const { path, isPlan } = locate(session, given);
  if (!isPlan) {
    const oldText = await files.read(path).catch(() => undefined);
    const diff = { path, ...(oldText ? { oldText } : {}), newText: content };
    const action = { kind: "edit", title: `Write ${path}`, paths: [path], diffs: [diff] };
    const refusal = await session.gate.refusalOf(action, params, signal);
    if (refusal) throw permissionDenied(refusal);
    // A link may have appeared while a person was deciding.
    locate(session, given);
  }
  await files.write(path, content).catch((error: unknown) => {
    throw new RpcError(rpcCodes.internalError, messageOf(error));
  });
  return {};
}
