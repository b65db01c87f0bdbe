/** Runs tasks one after another. */
export class TaskQueue {
  readonly #afterEach: () => void;
  #tail: Promise<unknown> = Promise.resolve();
  #length = 0;

  constructor(afterEach: () => void) {
    this.#afterEach = afterEach;
  }

  get busy(): boolean {
    return this.#length > 0;
  }

  add<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    this.#length++;
    const done = this.#tail.then(task).finally(() => {
      this.#length--;
      this.#afterEach();
    });
    this.#tail = done.catch(() => {});
    return done;
  }

  /** If the signal fires while the task still waits, the task is skipped and `ifCancelled` is the result at once. */
  addCancellable<Result>(
    signal: AbortSignal,
    ifCancelled: Result,
    task: () => Promise<Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      const skip = () => resolve(ifCancelled);
      if (signal.aborted) return skip();
      signal.addEventListener("abort", skip);
      this.add(() => {
        signal.removeEventListener("abort", skip);
        return signal.aborted ? ifCancelled : task();
      }).then(resolve, reject);
    });
  }
}
