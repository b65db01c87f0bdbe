/** What the scripted agent does. Every client is given the same job, and must account for all of it. */
export interface Job {
  /**
   * - `chunks`: a turn of text chunks
   * - `replay`: the same chunks, as the history of a session that is loaded
   * - `tool-calls`: a turn of tool calls, all announced and then all completed
   * - `growing-output`: a turn of updates to one tool call, each with all of its output so far
   * - `round-trips`: requests that are answered one by one
   */
  shape: "chunks" | "replay" | "tool-calls" | "growing-output" | "round-trips";
  count: number;
  /** The characters in each text. A growing output reaches this at its end. */
  size: number;
}

/** What a client saw: how many texts or answers, and how many characters were in them. */
export interface Seen {
  count: number;
  characters: number;
}

export function textLength({ shape, count, size }: Job, index: number): number {
  return shape === "growing-output" ? Math.ceil((size * (index + 1)) / count) : size;
}

export function expectedOf(job: Job): Seen {
  let characters = 0;
  for (let index = 0; index < job.count; index++) characters += textLength(job, index);
  return { count: job.count, characters };
}
