import type { Setup } from "@rollcall/acp-host/setup";
import type { Queue, QueueOptions } from "@rollcall/acp-queue";
import { InvalidArgumentError } from "commander";
import type { Flag } from "../program/flags.js";

export interface QueueFlags {
  queue?: string | false;
}

/** An unset variable in a script leaves an empty URL, which must not come to mean this machine. */
function url(value: string): string {
  if (value) return value;
  throw new InvalidArgumentError("The URL is empty.");
}

export const queueFlag: Flag = {
  syntax: "--queue <url>",
  help: "use the queue in this PostgreSQL database (default: ROLLCALL_QUEUE)",
  parse: url,
};

export const queueFlags: readonly Flag[] = [
  queueFlag,
  { syntax: "--no-queue", help: "use this machine, although ROLLCALL_QUEUE is set" },
];

export function queueUrl({ queue }: QueueFlags): string | undefined {
  return (queue ?? process.env.ROLLCALL_QUEUE?.trim()) || undefined;
}

/** Gives `use` the queue that the flags or ROLLCALL_QUEUE name, or nothing. Only a queue loads its package. */
export async function withQueue<Result>(
  flags: QueueFlags,
  options: QueueOptions & { setup: Setup },
  use: (queue: Queue | undefined) => Promise<Result>,
): Promise<Result> {
  const url = queueUrl(flags);
  if (url === undefined) return use(undefined);
  const queue = await (await import("@rollcall/acp-queue")).openQueue(url, options);
  return use(queue).finally(() => queue.close());
}
