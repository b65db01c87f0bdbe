import { sumCosts } from "@rollcall/acp-client";
import type { FileChange, StoredTask, TaskSummary } from "@rollcall/acp-task";
import { ago, align } from "../conversations/table.js";
import { fence, span } from "../conversations/transcript.js";
import { requestLines } from "../conversations/watch.js";
import { stdout } from "../output/channel.js";
import { duration, plural } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { checkLines, describeCost, describeCount } from "../render/summary.js";

export function taskRows(tasks: readonly TaskSummary[]): string[] {
  const { bold, dim, green, yellow } = stdout.style;
  return align(
    tasks.map(({ id, state, outcome, engine = "", attempts, changes, cost, createdAt, title }) => ({
      cells: [
        bold(id),
        state,
        (outcome === "completed" ? green : yellow)(plainLine(outcome ?? "")),
        plainLine(engine),
        plural(attempts, "attempt"),
        changes ? describeCount(changes) : "",
        cost ? describeCost(cost) : "",
        dim(createdAt && ago(createdAt)),
      ],
      last: title,
    })),
  );
}

export function totalLine(tasks: readonly TaskSummary[]): string {
  const cost = sumCosts(tasks.filter(({ attempts }) => attempts > 0).map((task) => task.cost));
  const completed = tasks.filter(({ outcome }) => outcome === "completed").length;
  return [
    `Total: ${plural(tasks.length, "task")}`,
    `${completed} completed`,
    ...(cost ? [describeCost(cost)] : []),
  ].join(" · ");
}

function factsOf({ state, outcome, engine, attempts, durationMs, cost, result }: StoredTask): string[] {
  const facts = [
    outcome ?? state,
    engine,
    result?.model,
    plural(attempts, "attempt"),
    duration(durationMs),
    cost && describeCost(cost),
  ];
  return facts.flatMap((fact) => (fact ? plainLine(fact) : []));
}

const pathOf = ({ path, oldPath }: FileChange) => (oldPath === undefined ? path : `${oldPath} → ${path}`);
const sizeOf = ({ added, removed, binary }: FileChange) => (binary ? "binary" : `+${added} -${removed}`);

/** An agent's text never starts at the margin. */
export function taskLines(task: StoredTask): string[] {
  const { id, spec, result, cwd, pending, state } = task;
  const section = (title: string, text: string | undefined) =>
    text?.trim()
      ? [
          "",
          stdout.style.bold(title),
          ...plain(text)
            .trim()
            .split("\n")
            .map((line) => `  ${line}`),
        ]
      : [];
  const place = [
    cwd && (spec.worktree ? `A copy of ${cwd}` : cwd),
    result?.base && `from ${result.base.slice(0, 12)}`,
    result?.branch && `on the branch ${result.branch}`,
  ];
  const { check, changes = [], error, hint, output, finalText } = result ?? {};
  return [
    `${stdout.style.bold(id)}: ${factsOf(task).join(" · ")}`,
    ...section("Folder", place.filter(Boolean).join(", ")),
    ...section("Prompt", spec.prompt),
    ...section("Answer", output === undefined ? finalText : JSON.stringify(output, undefined, 2)),
    ...section(
      "Changes",
      changes.map((change) => `${change.status} ${plainLine(pathOf(change))} ${sizeOf(change)}`).join("\n"),
    ),
    ...section("Check", check ? `${check.command}: ${check.passed ? "passed" : "failed"}` : spec.until),
    ...(check?.passed === false ? checkLines(check, stdout) : []),
    ...section("Altered files of the check", check?.altered?.join("\n")),
    ...section(
      "Problem",
      error ? `${error.message}\n${error.hint ?? ""}` : result?.outcome === "completed" ? "" : hint,
    ),
    ...pending.flatMap((request) => ["", ...requestLines(id, request, stdout)]),
    ...(state === "interrupted" ? ["", `To go on: rollcall tasks resume ${id}`] : []),
  ];
}

/** The body of a pull request. What the agent or the check wrote stays text. */
export function taskMarkdown(task: StoredTask): string {
  const { spec, result, changes: count } = task;
  const { check, changes = [], finalText, error } = result ?? {};
  const verdict = check && `${span(check.command)} ${check.passed ? "passes" : "**does not pass**"}.`;
  const altered =
    check?.altered &&
    `These files of the check were changed, so review them first: ${check.altered.map(span).join(", ")}`;
  const sections: [string, ...(string | false | undefined)[]][] = [
    ["Task", fence(spec.prompt)],
    ["What the agent says", finalText && fence(finalText)],
    [
      "Changes",
      count && describeCount(count),
      changes.map((change) => `- ${span(pathOf(change))}: ${change.status}, ${sizeOf(change)}`).join("\n"),
    ],
    ["Check", verdict, altered, check?.passed === false && check.output && fence(check.output)],
    ["Problem", error && fence(error.message)],
  ];
  const blocks = sections.flatMap(([title, ...parts]) =>
    parts.some(Boolean) ? [`## ${title}`, ...parts.filter(Boolean)] : [],
  );
  return `${[...blocks, `---\n\nRollcall task ${span(task.id)}: ${span(factsOf(task).join(" · "))}`].join("\n\n")}\n`;
}
