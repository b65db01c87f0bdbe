export const withdrawn: unique symbol = Symbol("withdrawn");

/**
 * Asks a handler, and stops waiting for it as soon as one of the signals fires. Its late answer is discarded.
 * `AbortSignal.any` would leave an entry on the long-lived signals for each question.
 */
export function withdrawable<Answer>(
  signals: readonly (AbortSignal | undefined)[],
  ask: (signal: AbortSignal) => Answer | Promise<Answer>,
): Promise<Answer | typeof withdrawn> {
  if (signals.some((signal) => signal?.aborted)) return Promise.resolve(withdrawn);
  const question = new AbortController();
  const withdraw = () => question.abort();
  for (const signal of signals) signal?.addEventListener("abort", withdraw);
  return new Promise<Answer | typeof withdrawn>((resolve, reject) => {
    question.signal.addEventListener("abort", () => resolve(withdrawn));
    Promise.resolve(ask(question.signal)).then(resolve, reject);
  }).finally(() => {
    for (const signal of signals) signal?.removeEventListener("abort", withdraw);
  });
}
