import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Guard } from "../../src/check/guard.js";
import type { GuardOptions, History } from "../../src/check/inspector.js";
import type { CheckRun } from "../../src/types.js";
import { repositoryAt, type TestRepository, temporaryFolder } from "../repository.js";

/** `null` deletes a file, and a text that starts with `-> ` makes a link. They are written in order. */
export type Edits = Record<string, string | null>;

export interface Project extends TestRepository {
  edit(edits: Edits): Promise<void>;
  /** `passes` stands in for the check, and gets the number of the run. */
  judge(
    passes: (run: number) => boolean | Promise<boolean>,
  ): Promise<CheckRun & { runs: number; altered?: readonly string[] }>;
  /** What the guard blames when only the first run passes. */
  altered(): Promise<readonly string[]>;
}

type Settings = Partial<Pick<GuardOptions, "cwd" | "protect" | "mayChange">> & {
  ignores?: readonly string[];
};

/** A guarded folder. Its history is kept in memory, so that a table of cases needs no process. */
export async function guarded(
  line: string,
  files: Edits,
  { ignores = [], ...settings }: Settings = {},
): Promise<Project> {
  const folder = repositoryAt(temporaryFolder());
  const { root } = folder;
  const stateDir = temporaryFolder();
  const now = new Map<string, string>();
  const ignoredAs = (path: string) =>
    ["node_modules/", ".venv/", ...ignores].find((entry) => path.startsWith(entry));
  const ignored = () => [...new Set([...now.keys()].flatMap((path) => ignoredAs(path) ?? []))];

  async function edit(edits: Edits): Promise<void> {
    for (const [path, text] of Object.entries(edits)) {
      if (text === null || text.startsWith("-> ")) {
        rmSync(join(root, path), { recursive: true, force: true });
        for (const each of now.keys()) if (`${each}/`.startsWith(`${path}/`)) now.delete(each);
      }
      if (text === null) continue;
      now.set(path, text);
      mkdirSync(dirname(join(root, path)), { recursive: true });
      if (text.startsWith("-> ")) symlinkSync(text.slice(3), join(root, path));
      else folder.write({ [path]: text });
    }
    await nextTick();
  }

  await edit(files);
  const first = new Map([...now].filter(([path]) => !ignoredAs(path)));
  const history: History = {
    root,
    ignored: ignored(),
    files: [...first.keys()],
    async read(path) {
      const text = first.get(path);
      return text === undefined ? undefined : { bytes: Buffer.from(text), mode: 0o644 };
    },
    async look() {
      const paths = [...new Set([...first.keys(), ...now.keys()])].filter((path) => !ignoredAs(path));
      const changed = paths.filter((path) => first.get(path) !== now.get(path));
      return { changed, ignored: ignored(), renamed: async () => [] };
    },
  };
  const options = {
    line,
    cwd: ".",
    protect: [],
    mayChange: [],
    history,
    stateDir,
    folder: () => stateDir,
    ...settings,
  };
  let { state } = await Guard.open(options);
  await nextTick();

  async function judge(passes: Parameters<Project["judge"]>[0]) {
    // As a task does that goes on in another process.
    const guard = await Guard.open(options, JSON.parse(JSON.stringify(state)));
    let runs = 0;
    async function run(): Promise<CheckRun> {
      const passed = await passes(++runs);
      return { passed, output: "", exitCode: passed ? 0 : 1 };
    }
    const result = await guard.judge({ run, notify() {} });
    ({ state } = guard);
    await nextTick();
    return { ...result, runs };
  }
  return { ...folder, edit, judge, altered: async () => (await judge((run) => run === 1)).altered ?? [] };
}

/** The times of files come from a clock that moves in steps of up to 10 ms. */
export const nextTick = (): Promise<void> => sleep(12);
