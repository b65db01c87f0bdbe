import type { Capabilities, CapabilityName } from "@rollcall/acp-client";
import type { ProbeAnswer } from "@rollcall/acp-probe";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { type Style, stdout } from "../output/channel.js";
import { clip, duration, hang, pad, paragraphs, width } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { likelyCause, plain, plainLine } from "../output/plain.js";
import type { Page } from "../render/tool.js";

const legend = "These are the agents' own claims (✓ yes, · no). rollcall verify tests them.";

/** Shows the rows filling in, at a terminal, until `answered` settles. Then prints them for good. */
export async function showRollCall(
  rows: readonly Row[],
  answered: Promise<unknown>,
  { brief }: { brief: boolean },
): Promise<void> {
  const live = createLive(stdout, (spinner) => rollCall(rows, { ...stdout, spinner, brief }));
  live.start();
  await answered.finally(() => live.stop());
  const notes = [
    ...(rows.length > 1 ? [tally(rows)] : []),
    ...(rows.some(({ answer }) => answer?.reachable) ? [legend] : []),
  ];
  const footer = notes.flatMap((note) => hang("", note, stdout.columns).map(stdout.style.dim));
  stdout.writeLines(paragraphs([rollCall(rows, { ...stdout, brief }), footer]));
}

export interface Row {
  engine: EngineProfile;
  /** Absent while we wait. */
  answer?: ProbeAnswer;
}

interface View extends Page {
  spinner?: string;
  /** Only names those that are not installed, as when nobody asked for them by name. */
  brief?: boolean;
}

interface Layout extends View {
  nameWidth: number;
  versionWidth: number;
  gap: string;
  /** The columns left over beside the grid. Below zero it does not fit. */
  spare: number;
}

type Present = Extract<ProbeAnswer, { reachable: true }>;
type Missing = Extract<ProbeAnswer, { reachable: false }>;

const timeWidth = "999 ms".length;

/** The roll call: those who are here, then those who are not installed. */
export function rollCall(rows: readonly Row[], page: View): string[] {
  const listed = page.brief ? rows.filter(isAbsent) : [];
  const shown = rows.filter((row) => !listed.includes(row));
  const layout = layOut(shown, page);
  const { nameWidth, versionWidth, gap, spare } = layout;
  const margin = " ".repeat(2 + nameWidth + versionWidth + 2 * gap.length);
  const hasGrid = spare >= 0 && rows.some(({ answer }) => !answer || answer.reachable);
  const header = hasGrid ? gridHeader(gap).map((line) => page.style.dim(margin + line)) : [];

  const here = rows.filter((row) => !isAbsent(row)).flatMap((row) => rowLines(row, layout));
  const absent = [
    ...shown.filter(isAbsent).flatMap((row) => rowLines(row, layout)),
    ...absentLines(listed, page),
  ];
  return paragraphs([[...header, ...here], absent]);
}

function absentLines(rows: readonly Row[], { style, columns }: View): string[] {
  if (rows.length === 0) return [];
  const room = Math.min(columns, 80);
  const names = rows.map(({ engine }) => nameOf(engine)).join(", ");
  const hint = hang("  ", "rollcall engines shows how to install each.", room).map(style.dim);
  return [...hang(style.dim("○ not installed: "), names, room), ...hint];
}

/** Such as "2 present · 1 not answering · 9 not installed". */
function tally(rows: readonly Row[]): string {
  const present = rows.filter(({ answer }) => answer?.reachable).length;
  const absent = rows.filter(isAbsent).length;
  const failing = rows.length - present - absent;
  const counts = [
    `${present} present`,
    failing && `${failing} not answering (see rollcall doctor)`,
    absent && `${absent} not installed`,
  ];
  return counts.filter(Boolean).join(" · ");
}

/** As the terminal narrows, the grid loses its times, then its wide gaps, and then becomes a list. */
function layOut(rows: readonly Row[], page: View): Layout {
  const nameWidth = Math.max(0, ...rows.map(({ engine }) => width(nameOf(engine))));
  const versionWidth = Math.max(
    7,
    ...rows.map(({ answer }) => (answer?.reachable ? width(versionOf(answer)) : 0)),
  );
  const spareWith = (gap: string) =>
    page.columns - (2 + nameWidth + versionWidth + 2 * gap.length + gridHeader(gap)[1].length);
  const gap = spareWith("  ") >= 0 ? "  " : " ";
  return { ...page, nameWidth, versionWidth, gap, spare: spareWith(gap) };
}

function rowLines({ engine, answer }: Row, layout: Layout): string[] {
  const { bold, dim, green, red, cyan } = layout.style;
  const name = nameOf(engine);
  const lead = (mark: string, text: string) => `${mark} ${pad(text, layout.nameWidth)}${layout.gap}`;
  if (!answer) return [`${cyan(layout.spinner ?? " ")} ${name}`];
  if (answer.reachable) return presentLines(lead(green("●"), bold(name)), answer, layout);
  if (answer.code !== "not-installed") return reasonLines(lead(red("✗"), bold(name)), answer, layout);
  if (!engine.install) return reasonLines(lead(dim("○"), name), answer, layout);

  // A command that we broke across lines could not be pasted, so a long one is left for the terminal to wrap.
  const start = lead(dim("○"), name) + dim("not installed");
  const line = `${start}  ${engine.install.command}`;
  return width(line) <= layout.columns ? [line] : [start, `  ${engine.install.command}`];
}

function presentLines(lead: string, answer: Present, { style, columns, versionWidth, gap, spare }: Layout) {
  const start = lead + pad(versionOf(answer), versionWidth) + gap;
  const time = style.dim(duration(answer.durationMs).padStart(timeWidth));
  if (spare < 0)
    return [start + time, ...hang("  ", supportedList(answer.capabilities), columns).map(style.dim)];
  const line = start + gridRow(answer.capabilities, gap, style);
  return [spare >= timeWidth + 2 ? `${line}  ${time}` : line.trimEnd()];
}

function reasonLines(lead: string, { reason, hint }: Missing, { style, columns }: Layout) {
  const [headline = "", ...stderr] = plain(reason).trim().split("\n");
  const details = [likelyCause(stderr.join("\n")), hint && plain(hint).trim()].filter(Boolean).join("\n");
  const below = details ? hang(" ".repeat(width(lead)), details, columns).map(style.dim) : [];
  return [...hang(lead, headline, columns), ...below];
}

function isAbsent({ answer }: Row): boolean {
  return answer?.reachable === false && answer.code === "not-installed";
}

function nameOf({ id }: EngineProfile): string {
  return clip(plainLine(id), 24);
}

function versionOf({ agent, protocolVersion }: Present): string {
  // A note after the number, such as a commit, would leave the grid no room at 80 columns.
  const version = plainLine(agent.version ?? "?").replace(/^(v?\d\S*) .*/, "$1");
  return clip(version, 16) + (protocolVersion === 1 ? "" : ` (v${protocolVersion})`);
}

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

/** The names of the groups, and under them those of the capabilities. */
function gridHeader(gap: string): [string, string] {
  const titles = Object.values(groups).map((group) => Object.values(group).join(gap));
  const names = Object.keys(groups).map((name, index) => `${name} `.padEnd(titles[index]?.length ?? 0, "─"));
  return [names.join(gap), titles.join(gap)];
}

function gridRow(capabilities: Capabilities, gap: string, { green, dim }: Style): string {
  const cells = columns.map(([name, title]) => {
    const toCentre = " ".repeat(Math.floor((title.length - 1) / 2));
    return pad(toCentre + (capabilities[name] ? green("✓") : dim("·")), title.length);
  });
  return cells.join(gap);
}

/** For a terminal too narrow for the grid. */
function supportedList(capabilities: Capabilities): string {
  const supported = columns.filter(([name]) => capabilities[name]).map(([, title]) => title);
  return supported.join(" ") || "nothing optional";
}
