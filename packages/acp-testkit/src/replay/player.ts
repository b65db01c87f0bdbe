import { readFileSync } from "node:fs";
import { mapStrings } from "../map-strings.js";
import type { Fields, Frame } from "../server/types.js";

interface Entry {
  line: number;
  /** `in` is from the agent to the client. */
  dir: "in" | "out";
  frame: Frame;
}

export function readTranscript(file: string): Entry[] {
  const lines = new TextDecoder().decode(readFileSync(file)).split("\n");
  return lines.flatMap((text, index) => (text.trim() ? [readEntry(text, index + 1)] : []));
}

function readEntry(text: string, line: number): Entry {
  try {
    const { dir, frame } = JSON.parse(text);
    if ((dir === "in" || dir === "out") && frame instanceof Object) return { line, dir, frame };
  } catch {
    // Reported below, with its line.
  }
  throw new Error(`line ${line} is not of the form {"dir":"in"|"out","frame":{...}}`);
}

/** Takes each frame from the client, and returns the agent's next frames. Throws on a mismatch. */
export type Player = (received?: Frame) => Frame[];

export function createPlayer(entries: readonly Entry[], workspace: string | undefined): Player {
  const recordedCwd = workspace || entries.map(({ frame }) => frame.params?.cwd).find(Boolean);
  const liveIds = new Map<Frame["id"], Frame["id"]>();
  const heard = new Set<Entry>();
  let liveCwd: unknown = recordedCwd;
  let position = 0;

  function localize(frame: Frame): Frame {
    const answer = frame.method === undefined ? { ...frame, id: liveIds.get(frame.id) ?? frame.id } : frame;
    if (typeof recordedCwd !== "string") return answer;
    return mapStrings(answer, (text) => replacePath(text, recordedCwd, String(liveCwd)));
  }

  /** Timing decides the order of a client's answers and cancels, so those may come early. A request may not. */
  function findRecorded(frame: Frame): Entry | undefined {
    const isRequest = (candidate: Frame) => candidate.method !== undefined && candidate.id !== undefined;
    for (let index = position; index < entries.length; index += 1) {
      const entry = entries[index];
      if (entry?.dir !== "out" || heard.has(entry)) continue;
      if (describe(entry.frame) === describe(frame) || answersNewlyKnownMethod(entry.frame, frame))
        return entry;
      if (isRequest(entry.frame) && isRequest(frame)) return undefined;
    }
    return undefined;
  }

  function hear(frame: Frame): Frame[] {
    const entry = findRecorded(frame);
    if (entry) {
      heard.add(entry);
      if (frame.method !== undefined) liveIds.set(entry.frame.id, frame.id);
      if (entry.frame.params?.cwd === recordedCwd) liveCwd = frame.params?.cwd ?? liveCwd;
      return [];
    }
    // A client closes its sessions whenever it is done, wherever the recording went on to.
    if (frame.method === "session/close") return [{ id: frame.id, result: {} }];
    const expected = entries[position];
    const wanted = expected
      ? `line ${expected.line} has ${describe(expected.frame)}`
      : "the transcript has ended";
    throw new Error(`the client sent ${describe(frame)}, but ${wanted}`);
  }

  return (received) => {
    const frames = received ? hear(received) : [];
    for (let entry = entries[position]; entry; entry = entries[++position]) {
      if (entry.dir === "in") frames.push(localize(entry.frame));
      else if (!heard.has(entry)) break;
    }
    return frames;
  };
}

/** Leaves alone a longer path that only begins or ends like this one. */
function replacePath(text: string, from: string, to: string): string {
  const escaped = from.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(?<![\\w-])${escaped}(?![\\w-])`, "g"), () => to);
}

/** The client that was recorded did not know the agent's method. A later one may, and its transcript must still play. */
function answersNewlyKnownMethod(recorded: Frame, live: Frame): boolean {
  return live.method === undefined && live.id === recorded.id && recorded.error?.code === -32601;
}

/** What must agree between a live frame and a recorded one. */
function describe({ method, id, result, error }: Frame): string {
  if (method !== undefined) return method;
  const outcome = (result as Fields | null | undefined)?.outcome as Fields | undefined;
  const choice = outcome?.optionId ?? outcome?.outcome;
  const what = error ? "an error" : choice ? `the choice ${JSON.stringify(choice)}` : "a result";
  return `${what} for request ${JSON.stringify(id)}`;
}
