export type Task = () => Promise<unknown>;

/** The milliseconds that each task took, round by round. A tenth as many rounds warm them up. */
export async function alternate(rounds: number, ...tasks: Task[]): Promise<number[][]> {
  const times = tasks.map((): number[] => []);
  for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const startedAt = performance.now();
      await task();
      if (round >= 0) times[index]?.push(performance.now() - startedAt);
    }
  }
  return times;
}
