import type { AgentEvent, SessionUsage, ToolCall } from "@rollcall/acp-client";
import { isFinal } from "@rollcall/acp-client/ui";
import { stderr, stdout } from "../output/channel.js";
import { clip } from "../output/layout.js";
import { asideLines } from "./asides.js";
import { reasonWithFlags, warnOfUnapproved } from "./explain.js";
import type { Renderer } from "./renderer.js";
import { createScreen } from "./screen.js";
import { SubagentLines } from "./subagents.js";
import { summaryLines } from "./summary.js";
import { type Page, toolLines, toolTitle } from "./tool.js";

/** For people: the answer as it streams, and a line for each step. */
export function textRenderer(
  { cwd }: { cwd?: string },
  openScreen: typeof createScreen = createScreen,
): Renderer {
  const page = (): Page => ({ style: stderr.style, columns: stderr.columns, cwd });
  const open = new Map<string, ToolCall>();
  const printed = new Set<string>();
  const reviewed = new Set<string>();
  let usage: SessionUsage = {};
  let startedAt: number | undefined;
  let activity = "";

  const subagents = new SubagentLines(page, (id) => open.get(id));
  const screen = openScreen((spinner) => {
    const titleOf = (call: ToolCall) => `${call.subagent ? "  " : ""}${toolTitle(call, page())}`;
    const titles = open.size > 0 ? [...open.values()].map(titleOf) : [activity];
    return titles.map(
      (title) => `${stderr.style.cyan(spinner)} ${stderr.style.dim(clip(title, stderr.columns - 3))}`,
    );
  });

  function settle(call: ToolCall, denial?: string) {
    const draw = (indented: Page) => toolLines(call, indented, { denial, diffs: !reviewed.has(call.id) });
    if (!printed.has(call.id)) screen.steps(subagents.ofCall(call, draw));
    printed.add(call.id);
    open.delete(call.id);
  }

  function show(event: AgentEvent) {
    if (event.type === "thought") return screen.think(event.text);
    if (event.type === "usage") usage = event.usage;
    else if (event.type === "tool") {
      if (isFinal(event.call.status)) settle(event.call);
      else if (!printed.has(event.call.id)) open.set(event.call.id, event.call);
      screen.animate();
    } else if (event.type === "permission") {
      // A person has just seen this call's diff, in the prompt.
      if (event.by === "handler") reviewed.add(event.call.id);
      if (event.decision === "deny") settle(event.call, event.by === "handler" ? "" : reasonWithFlags(event));
      screen.animate();
    } else if (event.type === "subagent") screen.steps(subagents.ofEvent(event));
    else if (event.type === "text") subagents.interrupt();
    else {
      const lines = asideLines(event, page());
      if (lines.length > 0) subagents.interrupt();
      screen.steps(lines);
    }
  }

  return {
    waiting(next) {
      activity = next;
      startedAt ??= performance.now();
      screen.animate();
    },
    event(event) {
      startedAt ??= performance.now();
      // The end of a message comes before the call that ends it, and a notice before the rewrite.
      if (event.type === "revision") show(event);
      screen.answer(event);
      if (event.type !== "revision") show(event);
      return stdout.backlog() ?? stderr.backlog();
    },
    pause: () => screen.pause(),
    end(result) {
      const elapsedMs = performance.now() - (startedAt ?? performance.now());
      screen.steps(subagents.end());
      screen.end(result ? summaryLines(result, usage, elapsedMs, page()) : []);
      if (result) warnOfUnapproved(result);
      for (const calls of [open, printed, reviewed]) calls.clear();
      startedAt = undefined;
    },
  };
}
