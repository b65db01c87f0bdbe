/** Runs tasks one after another. */
export class Line {
  readonly #afterEach: () => void;
  #tail: Promise<unknown> = Promise.resolve();
  #length = 0;

  constructor(afterEach: () => void) {
    this.#afterEach = afterEach;
  }

  get busy(): boolean {
    return this.#length > 0;
  }

  join<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    this.#length++;
    const done = this.#tail.then(task).finally(() => {
      this.#length--;
      this.#afterEach();
    });
    this.#tail = done.catch(() => {});
    return done;
  }

  /** Gives `instead` as soon as the signal fires, if the task is still waiting by then. */
  joinUnless<Result>(signal: AbortSignal, instead: Result, task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const leave = () => resolve(instead);
      if (signal.aborted) return leave();
      signal.addEventListener("abort", leave);
      this.join(() => {
        signal.removeEventListener("abort", leave);
        return signal.aborted ? instead : task();
      }).then(resolve, reject);
    });
  }
}
