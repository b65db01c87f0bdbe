import type { Setup } from "@rollcall/acp-host/setup";
import type { Queue, QueueOptions } from "@rollcall/acp-queue";
import { type QueueFlags, queueUrl } from "./flags.js";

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
