export { openQueue, type Queue, type QueueOptions } from "./queue.js";
export { runWorker, type WorkerEvent, type WorkerOptions } from "./worker/worker.js";
