import type { BatchStore, BatchTask, TaskResult } from "../../src/index.js";

export type Sample = Partial<BatchTask> & { patch?: string; result?: Partial<TaskResult> };

export function taskOf({ patch, result: _result, ...task }: Sample, index: number): BatchTask {
  const { passed = true, state = "ended" } = task;
  return {
    id: index.toString(16).padStart(12, "0"),
    row: `row-${index}`,
    engine: "one",
    repeat: 1,
    state,
    outcome: passed ? "completed" : "check-failed",
    passed,
    attempts: 1,
    durationMs: 1000,
    ...(patch && { changes: { files: 1, added: 1, removed: 1 } }),
    ...task,
  };
}

/** A store that holds one batch, named `b`, and can only be read. */
export function storeOf(samples: readonly Sample[]): BatchStore {
  const tasks = samples.map(taskOf);
  const sampleOf = (id: string) => samples[Number.parseInt(id, 16)];
  const [createdAt, startedAt] = ["2026-03-04T05:06:07Z", "2026-03-04T05:06:07Z"];
  const refuse = () => Promise.reject(new Error("A report only reads"));
  return {
    list: async () => ["b"],
    read: async (name) =>
      name === "b" ? { format: 1, name, createdAt, startedAt, tasks: [], earlier: [] } : undefined,
    look: async () => tasks,
    result: async (id) => ({ finalText: "", ...sampleOf(id)?.result }) as TaskResult,
    diff: async (id) => Buffer.from(sampleOf(id)?.patch ?? ""),
    lock: refuse,
    check: refuse,
    run: refuse,
  };
}

export function patchOf(path: string, ...lines: string[]): string {
  return `diff --git a/${path} b/${path}\nindex 1..2 100644\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n${lines.join("\n")}\n`;
}

export const markup: string =
  '=1+1 <img src=x onerror="document.title=1"></td></pre><script>document.title=1</script> | **bold** `code` &amp; \\| ' +
  "[link](http://a.test) https://a.test www.a.test";
const withCodes = `\x1b]0;title\x07\x1b[31m\u202e ${markup.replace(" | ", "\r\n\n| ")}\x1b[0m\x9b2J`;

/** A task whose every text tries to pass for markup, a formula or a terminal's command. */
export const hostile: Sample = {
  row: withCodes,
  engine: withCodes,
  branch: withCodes,
  repository: withCodes,
  hint: withCodes,
  outcome: withCodes,
  passed: false,
  cost: { amount: 1, currency: withCodes },
  patch: patchOf(markup, `+${withCodes}`),
  result: {
    finalText: withCodes,
    check: { command: withCodes, output: withCodes, altered: [withCodes], passed: false, guarded: true },
  },
};
