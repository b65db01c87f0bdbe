import { fileURLToPath } from "node:url";
import type { Dialect, ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { fieldsOf, parseJson, textAt } from "@rollcall/helpers";
import { failurePrefix, permissionTitle } from "./extension.js";

const kinds: Readonly<Record<string, string>> = {
  bash: "execute",
  read: "read",
  write: "edit",
  edit: "edit",
};

/** What the adapter itself says, as if the model had said it. */
const ownMessage =
  /^(?:pi v\d\S*\n---\n|New version available: v\d|Retrying \(attempt \d+\/\d+, waiting \d+s\)\.\.\.$|Retry finished, resuming\.$|Context nearing limit, running automatic|Automatic compaction finished; )/;

/** A command has no input: its line is the title. The exit code that is sent for a failure is always 1. */
export function readPiCall(call: ToolCall, { previous }: ToolCallWire): Partial<ToolCall> {
  if (call.kind !== "execute") return { name: previous?.name ?? call.title };
  const code =
    call.status === "failed" ? /Command exited with code (\d+)\s*$/.exec(call.output ?? "")?.[1] : undefined;
  return { name: "bash", command: call.title, exitCode: code === undefined ? undefined : Number(code) };
}

/** Our extension's request holds the whole call, whose updates may still be on their way. */
export const readPiPermission: NonNullable<Dialect["readPermission"]> = ({ call, openCalls }) => {
  if (call.title !== permissionTitle) return undefined;
  const asked = fieldsOf(parseJson(textAt(call.input, "message") ?? ""));
  const [id, name] = [String(asked.id), String(asked.name)];
  const open = openCalls.findLast((each) => each.id === id || each.id.startsWith(`${id}#`));
  const command = name === "bash" ? textAt(asked.input, "command") : undefined;
  const path = textAt(asked.input, "path");
  return {
    call: {
      ...open,
      id: open?.id ?? id,
      title: command ?? name,
      name,
      kind: Object.hasOwn(kinds, name) ? (kinds[name] ?? "other") : "other",
      status: "pending",
      input: asked.input,
      command,
      paths: path === undefined ? [] : [pathAsPiReadsIt(path)],
      diffs: [],
    },
  };
};

function pathAsPiReadsIt(given: string): string {
  const path = given.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "");
  return path.startsWith("file://") ? fileURLToPath(path) : path;
}

export const readPiNotice: NonNullable<Dialect["readUpdateNotice"]> = (update) => {
  const text = update.sessionUpdate === "agent_message_chunk" ? textAt(update, "content", "text") : undefined;
  if (text === undefined) return undefined;
  const level =
    textAt(update, "_meta", "piAcp", "notify", "level") ?? (ownMessage.test(text) ? "info" : undefined);
  return level === undefined ? undefined : { level, text };
};

export const readPiFailure: NonNullable<Dialect["readFailure"]> = (_result, { errors }) => {
  const failure = errors.findLast((text) => text.startsWith(failurePrefix));
  return failure === undefined ? undefined : { message: failure.slice(failurePrefix.length) };
};
