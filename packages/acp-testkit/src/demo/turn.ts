import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call, Fields } from "../server/types.js";

const alwaysAllowed = new Set<string>();
let toolCount = 0;

export async function demoTurn(call: Call): Promise<Fields> {
  const answer = /^\/about\b/.test(call.text) ? about(call) : await tour(call);
  await stream(call, "say", answer);

  const tokens = (text: string) => Math.ceil(text.length / 4);
  const earlier = call.session?.history.map(({ text }) => text).join("") ?? "";
  const [inputTokens, outputTokens] = [tokens(earlier + call.text), tokens(answer)];
  const totalTokens = inputTokens + outputTokens;
  call.update({ sessionUpdate: "usage_update", used: totalTokens, size: 8000 });
  return { stopReason: "end_turn", usage: { inputTokens, outputTokens, totalTokens } };
}

function about({ session }: Call): string {
  const turns = session?.history.filter(({ role }) => role === "user").length ?? 0;
  const { model, mode } = session?.settings ?? {};
  return `I am a script, with no model behind me. Model: ${String(model)}. Mode: ${String(mode)}. Earlier turns: ${turns}.`;
}

async function tour(call: Call): Promise<string> {
  const cwd = call.session?.cwd ?? process.cwd();
  await stream(call, "think", "I will look at the workspace, then propose a small edit.");
  const file = sampleWorkspace(cwd);
  const read = startTool(call, {
    title: file ? `Read ${file.name}` : "Look for a README",
    kind: file ? "read" : "search",
    locations: [{ path: file?.path ?? cwd }],
  });
  await pause(call, 10);
  finishTool(call, read, "completed", file?.text ?? "No README here.");

  const firstLine = file?.text.trim().split(/\r?\n/)[0] ?? "";
  const seen = file ? `${file.name} begins with "${firstLine.slice(0, 60)}".` : "I found no README here.";
  const edit =
    call.session?.settings.mode === "read-only"
      ? "In read-only mode I propose no edit."
      : await proposeEdit(call, file?.path ?? join(cwd, "README.md"), file && `${firstLine}\n`);
  return `I am the demo agent: a script, with no model behind it.\n\n${seen} ${edit}`;
}

async function proposeEdit(call: Call, path: string, oldText: string | undefined): Promise<string> {
  const edit = startTool(call, {
    title: "Sign the roll (a dry run)",
    kind: "edit",
    locations: [{ path }],
    content: [{ type: "diff", path, oldText, newText: `${oldText ?? ""}The demo agent is present.\n` }],
  });
  const choice = alwaysAllowed.has(call.sessionId) ? "always" : await call.permission(edit);
  call.signal.throwIfAborted();
  if (choice === "always") alwaysAllowed.add(call.sessionId);
  const allowed = choice === "allow" || choice === "always";
  finishTool(call, edit, allowed ? "completed" : "failed");
  return allowed
    ? "My edit was allowed, but it is a dry run, so nothing was written."
    : "My edit was not allowed, so I left it there.";
}

function startTool(call: Call, fields: Fields): Fields {
  toolCount += 1;
  const tool = { toolCallId: `demo-${process.pid}-${toolCount}`, status: "pending", ...fields };
  call.update({ sessionUpdate: "tool_call", ...tool });
  return tool;
}

function finishTool(call: Call, { toolCallId }: Fields, status: string, text?: string) {
  const content = text === undefined ? undefined : [{ type: "content", content: { type: "text", text } }];
  call.update({ sessionUpdate: "tool_call_update", toolCallId, status, content });
}

async function stream(call: Call, how: "say" | "think", text: string) {
  for (const word of text.split(/(?<=\s)/)) {
    call[how](word);
    await pause(call, 1);
  }
}

async function pause({ session, signal }: Call, beats: number) {
  if (session?.settings.model !== "instant") await sleep(beats * 15, undefined, { signal });
}

const sampleBytes = 2048;

/** The start of a file that describes the project. Only such files are read, since others can hold secrets. */
function sampleWorkspace(cwd: string): { name: string; path: string; text: string } | undefined {
  try {
    const names = readdirSync(cwd, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => entry.name);
    const name = [/^readme/i, /\.md$/i, /^package\.json$/]
      .map((pattern) => names.find((candidate) => pattern.test(candidate)))
      .find(Boolean);
    if (name === undefined) return undefined;
    const path = join(cwd, name);
    const sample = Buffer.alloc(sampleBytes);
    const descriptor = openSync(path, "r");
    const length = readSync(descriptor, sample);
    closeSync(descriptor);
    return { name, path, text: new TextDecoder().decode(sample.subarray(0, length), { stream: true }) };
  } catch {
    return undefined;
  }
}
