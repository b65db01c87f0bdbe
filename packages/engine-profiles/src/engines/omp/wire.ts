import type { Dialect, ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { numberAt, parseJson, textAt } from "@rollcall/helpers";

/** Its file tools also take addresses, such as `ssh://HOST/PATH`, and `xd://TOOL`, which calls another tool. */
const address = /^(?!file:)[a-z][\w+.-]+:\/\//i;

export function readOmpCall(
  call: ToolCall,
  { rawOutput, texts, splitMcpName }: ToolCallWire,
): Partial<ToolCall> {
  const [path, content] = [textAt(call.input, "path"), textAt(call.input, "content")];
  if (path !== undefined && address.test(path)) {
    if (content === undefined) return { paths: [] };
    const joined = /^xd:\/\/mcp__(\w+)$/.exec(path)?.[1];
    const mcp = joined === undefined ? undefined : splitMcpName?.(joined, "_");
    return mcp
      ? { kind: "other", paths: [], mcp: { ...mcp, input: parseJson(content) } }
      : { kind: "execute", paths: [] };
  }
  if (call.kind === "execute") {
    // The first text is the command itself.
    const output = call.output?.startsWith("$ ") ? texts.slice(1).join("\n") : undefined;
    return { output, exitCode: numberAt(rawOutput, "details", "exitCode") };
  }
  const isWrite =
    call.kind === "edit" && call.diffs.length === 0 && path !== undefined && content !== undefined;
  return isWrite ? { diffs: [{ path: call.paths[0] ?? path, newText: content }] } : {};
}

/** It asks about all but commands by a form, whose message names the tool and has no call id. */
export const readOmpForm: NonNullable<Dialect["readPermissionForm"]> = (params, openCalls) => {
  const message = textAt(params, "message") ?? "";
  const name = /^Allow tool: (\S+)/.exec(message)?.[1];
  if (name === undefined) return undefined;
  const candidates = openCalls.filter((call) => isAbout(call, name, message));
  // Where it is not clear which call is meant, only a policy that allows any command allows it.
  const unknown: ToolCall = {
    id: `form-${name}`,
    title: message,
    kind: "execute",
    status: "pending",
    paths: [],
    diffs: [],
  };
  const call = candidates.length === 1 ? candidates[0] : undefined;
  return {
    call: call
      ? { ...call, name, paths: [...call.paths, ...editedFiles(name, message)] }
      : { ...unknown, name },
    allow: { value: "Approve" },
    deny: { value: "Deny" },
  };
};

function isAbout({ kind, input, command, mcp }: ToolCall, name: string, message: string): boolean {
  const path = textAt(input, "path");
  if (name === "write")
    return textAt(input, "content") !== undefined && message.includes(`\nPath: ${path}\nContent:`);
  if (name === "edit") return kind === "edit" && textAt(input, "content") === undefined;
  if (name === "eval") return kind === "execute" && command === undefined && path === undefined;
  if (name.startsWith("mcp__")) return mcp !== undefined && path === `xd://${name}`;
  return kind === (name === "web_search" ? "fetch" : "other") && mcp === undefined;
}

/** In its default mode an edit's input is a patch, and only the form lists the files. */
function editedFiles(name: string, message: string): string[] {
  const files =
    name === "edit" ? Array.from(message.matchAll(/^File: (.+)$/gm), ([, file = ""]) => file) : [];
  // An address, or a file that it could not name, must not pass for a path in the workspace.
  return files.map((file) =>
    file === "(unknown)" || address.test(file) ? `/${file}` : file.replace(/^@(?=[/~])/, ""),
  );
}

/** For when its record of the session is not found. A request that failed has no tokens. */
export const readOmpFailure: NonNullable<Dialect["readFailure"]> = (
  { usage },
  { lastChunk = "", endedOn },
) => (endedOn === "text" && !usage && /^[45]\d\d /.test(lastChunk) ? { message: lastChunk } : undefined);
