import type { CapabilityName } from "@rollcall/acp-client";
import type { ProbeAnswer } from "@rollcall/acp-probe";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { clip, duration, hang, pad, width } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import type { Style } from "../output/style.js";

export interface Row {
  engine: EngineProfile;
  /** Absent while we wait. */
  answer?: ProbeAnswer;
}

type Present = Extract<ProbeAnswer, { reachable: true }>;

const groups: Record<string, Partial<Record<CapabilityName, string>>> = {
  sessions: {
    fork: "fork",
    loadSession: "load",
    resume: "resume",
    list: "list",
    close: "close",
    delete: "delete",
  },
  prompts: { promptImage: "image", promptAudio: "audio", embeddedContext: "embed" },
  MCP: { mcpHttp: "http", mcpSse: "sse" },
};
const columns = Object.values(groups).flatMap((group) => Object.entries(group)) as [CapabilityName, string][];
const timeWidth = "999 ms".length;

/** The roll call. The grid loses its times, then its gaps, and then becomes a list as the terminal narrows. */
export function rollCall(
  rows: readonly Row[],
  page: { style: Style; columns: number; spinner?: string },
): string[] {
  const { bold, dim, green, red, cyan } = page.style;
  const nameWidth = Math.max(...rows.map(({ engine }) => width(nameOf(engine))));
  const versionWidth = Math.max(
    ...rows.map(({ answer }) => (answer?.reachable ? width(versionOf(answer)) : 0)),
    7,
  );
  const gridWidth = (gap: number) =>
    2 + nameWidth + gap + versionWidth + columns.reduce((sum, [, title]) => sum + gap + title.length, 0);
  const gap = " ".repeat(gridWidth(2) <= page.columns ? 2 : 1);
  const spare = page.columns - gridWidth(gap.length);
  const lead = (mark: string, name: string) => `${mark} ${pad(name, nameWidth)}${gap}`;

  function present(engine: EngineProfile, answer: Present): string[] {
    const start = lead(green("●"), bold(nameOf(engine))) + pad(versionOf(answer), versionWidth) + gap;
    const time = dim(duration(answer.durationMs).padStart(timeWidth));
    if (spare < 0) {
      const supported = columns.filter(([name]) => answer.capabilities[name]).map(([, title]) => title);
      return [start + time, ...hang("  ", supported.join(" ") || "nothing optional", page.columns).map(dim)];
    }
    const cells = columns.map(([name, title]) =>
      pad(
        " ".repeat((title.length - 1) >> 1) + (answer.capabilities[name] ? green("✓") : dim("·")),
        title.length,
      ),
    );
    return [(start + cells.join(gap) + (spare >= timeWidth + 2 ? `  ${time}` : "")).trimEnd()];
  }

  function line({ engine, answer }: Row): string[] {
    const name = nameOf(engine);
    if (!answer) return [lead(cyan(page.spinner ?? " "), name).trimEnd()];
    if (answer.reachable) return present(engine, answer);
    if (answer.code === "not-installed" && engine.install) {
      const start = dim(`${lead("○", name)}not installed`);
      const { command } = engine.install;
      // A command that is broken across lines cannot be pasted, so the terminal wraps it.
      return width(`${start}  ${command}`) <= page.columns
        ? [`${start}  ${command}`]
        : [start, `  ${command}`];
    }
    const mark = answer.code === "not-installed" ? dim("○") : red("✗");
    const start = lead(mark, bold(name));
    const hint = answer.hint ? hang(" ".repeat(width(start)), plain(answer.hint).trim(), page.columns) : [];
    return [...hang(start, plain(answer.reason).trim(), page.columns), ...hint.map(dim)];
  }

  const margin = " ".repeat(2 + nameWidth + versionWidth + 2 * gap.length);
  const titles = Object.values(groups).map((group) => Object.values(group).join(gap));
  const names = Object.keys(groups).map((name, index) => `${name} `.padEnd(titles[index]?.length ?? 0, "─"));
  const hasGrid = spare >= 0 && rows.some(({ answer }) => !answer || answer.reachable);
  const header = hasGrid ? [names, titles].map((parts) => dim(margin + parts.join(gap))) : [];

  const absent = rows.filter(isAbsent);
  const here = rows.filter((row) => !isAbsent(row));
  const between = here.length > 0 && absent.length > 0 ? [""] : [];
  return [...header, ...here.flatMap(line), ...between, ...absent.flatMap(line)];
}

/** Such as "2 present · 1 not answering · 9 not installed". */
export function tally(rows: readonly Row[]): string {
  const present = rows.filter(({ answer }) => answer?.reachable).length;
  const absent = rows.filter(isAbsent).length;
  const failing = rows.length - present - absent;
  const counts = [
    `${present} present`,
    failing && `${failing} not answering`,
    absent && `${absent} not installed`,
  ];
  return counts.filter(Boolean).join(" · ");
}

function isAbsent({ answer }: Row): boolean {
  return answer?.reachable === false && answer.code === "not-installed";
}

function nameOf({ id }: EngineProfile): string {
  return clip(plainLine(id), 24);
}

function versionOf({ agent, protocolVersion }: Present): string {
  return clip(plainLine(agent?.version ?? "?"), 16) + (protocolVersion === 1 ? "" : ` (v${protocolVersion})`);
}
