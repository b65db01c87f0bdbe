import { entriesOf, type Fields, fieldsOf, isFields, textOf, withoutUndefined } from "@rollcall/helpers";
import type { FileDiff, Subagent } from "../types/events.js";
import type { OutputTail } from "./output-tail.js";

/** A command's output, whether our bridge runs it or the agent only shows it. */
export interface TerminalView {
  output: OutputTail;
  command?: string;
  exitCode?: number;
  callId?: string;
}

/** A tool call as the wire has described it so far. */
export interface CallState {
  id: string;
  title?: string;
  name?: string;
  kind?: string;
  status?: string;
  rawInput?: unknown;
  rawOutput?: unknown;
  meta: Fields;
  texts: readonly string[];
  diffs: readonly FileDiff[];
  locations: readonly string[];
  subagent?: Subagent;
  terminalId?: string;
  terminal?: TerminalView;
}

export function isFinal(status: string | undefined): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

export function emptyState(id: string): CallState {
  return { id, meta: {}, texts: [], diffs: [], locations: [] };
}

/** The text of a content block, which may be that of an embedded resource. */
export function textOfBlock(block: Fields): string | undefined {
  return textOf(block.text ?? fieldsOf(block.resource).text);
}

export function textsIn(content: unknown): string[] {
  return entriesOf(content).flatMap((entry) => textOfBlock(fieldsOf(entry.content)) ?? []);
}

/** One patch can cover several files, in sections that follow the order of `changes`. */
function changedFiles({ changes, patch }: Fields): FileDiff[] {
  const whole = textOf(fieldsOf(patch).text);
  const sections = whole?.split(/(?<=\n)(?=diff --git )/) ?? [];
  const listed = entriesOf(changes);
  return listed.flatMap(({ path, oldPath, operation }, index) => {
    if (typeof path !== "string") return [];
    const section = sections.length === listed.length ? sections[index] : index === 0 ? whole : undefined;
    const moved = operation === "move" && typeof oldPath === "string" ? [{ path: oldPath }] : [];
    return [withoutUndefined({ path, patch: section }), ...moved];
  });
}

function diffsIn(content: unknown): FileDiff[] {
  return entriesOf(content).flatMap((entry) => {
    if (entry.type !== "diff") return [];
    if (typeof entry.path !== "string") return changedFiles(entry);
    return withoutUndefined({
      path: entry.path,
      oldText: textOf(entry.oldText) || undefined,
      newText: textOf(entry.newText),
    });
  });
}

/**
 * An omitted field stays, a null clears, and content replaces (`moreContent` appends).
 * Diffs and the terminal outlive the content that named them, since agents replace both with a summary.
 */
export function patched(state: CallState, patch: Fields): CallState {
  const next = { ...state };
  for (const field of ["title", "name", "kind", "status"] as const) {
    if (patch[field] !== undefined) next[field] = textOf(patch[field]);
  }
  next.title ??= textOf(patch.fallbackTitle);
  if (patch.rawInput !== undefined) next.rawInput = patch.rawInput ?? undefined;
  if (patch.rawOutput !== undefined) next.rawOutput = patch.rawOutput ?? undefined;
  if (isFields(patch._meta)) next.meta = { ...state.meta, ...patch._meta };
  if (patch.locations !== undefined)
    next.locations = entriesOf(patch.locations).flatMap(({ path }) => textOf(path) ?? []);

  const content = patch.moreContent ?? patch.content;
  if (content === undefined) return next;
  const diffs = diffsIn(content);
  if (patch.moreContent) {
    next.texts = [state.texts.join("") + textsIn(content).join("")];
    next.diffs = [...state.diffs, ...diffs];
  } else {
    next.texts = textsIn(content);
    if (diffs.length > 0 || content === null) next.diffs = diffs;
  }
  next.terminalId =
    textOf(entriesOf(content).find(({ type }) => type === "terminal")?.terminalId) ?? state.terminalId;
  return next;
}

/** A permission request adds to what is known. Its status, its prose and its shorter input take nothing away. */
export function withRequest(state: CallState, subject: Fields): CallState {
  const next = patched(state, subject);
  const bothInputs = isFields(state.rawInput) && isFields(subject.rawInput);
  return {
    ...next,
    status: state.status,
    texts: state.texts,
    rawInput: bothInputs ? { ...fieldsOf(state.rawInput), ...fieldsOf(subject.rawInput) } : next.rawInput,
    locations: [...new Set([...state.locations, ...next.locations])],
  };
}
