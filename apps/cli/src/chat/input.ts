import { createInterface } from "node:readline";

/** Where a chat's messages come from. */
export interface Input {
  /** The next message, or nothing at the end. */
  read(signal: AbortSignal): Promise<string | undefined>;
  /** Leaves the screen and the keys to a task, such as a permission prompt. */
  lend<Result>(task: () => Result | Promise<Result>): Promise<Result>;
  close(): void;
}

/** Each line of stdin is a message. */
export function pipedInput(): Input {
  const reader = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY });
  const lines = reader[Symbol.asyncIterator]();
  const close = () => reader.close();
  return {
    async read(signal) {
      signal.addEventListener("abort", close);
      return (await lines.next()).value;
    },
    lend: async (task) => task(),
    close,
  };
}
