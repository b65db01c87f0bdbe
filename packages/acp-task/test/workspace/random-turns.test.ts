import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyChanges, openWorkspace } from "../../src/index.js";
import { createRepository, temporaryFolder } from "../repository.js";
import { stateOf, withFailingWrite } from "./support.js";

const rules = "data/\n*.log\n.secret\n";
const committed = {
  ".gitignore": rules,
  ".gitattributes": "*.txt text=auto\n*.nb filter=strip\n*.rot filter=rot\n",
  "unix.txt": "one\ntwo\n",
  "windows.txt": "one\r\ntwo\r\n",
  "mixed.txt": "one\r\ntwo\n",
  "book.nb": "code\nOUT 42\n",
  "word.rot": "hello\n",
  private: "key\n",
  "run.sh": "echo\n",
  "src/a": "a\n",
  "src/deep/b": "b\n",
};
const untracked = { ".env": "A=1\n", "notes/é x": "mine\n", "src/a": "a\nuncommitted\n" };
const ignored = {
  ".secret": "hush\n",
  "data/rows": "1,2\n",
  "data/more/rows": "3,4\n",
  "src/out.log": "started\n",
};

function createUntidyRepository(): string {
  const { root, git, write } = createRepository();
  git("config", "filter.strip.clean", "sed /^OUT/d");
  for (const side of ["clean", "smudge"]) git("config", `filter.rot.${side}`, "tr a-z n-za-m");
  write(committed);
  chmodSync(join(root, "private"), 0o600);
  chmodSync(join(root, "run.sh"), 0o750);
  chmodSync(join(root, "src/deep"), 0o700);
  symlinkSync("src", join(root, "link"));
  // Git trusts an index entry only if the file is older than the index.
  execFileSync("touch", ["-t", "202001010000", ...Object.keys(committed)], { cwd: root });
  git("add", "--all");
  git("commit", "--quiet", "--message=First");
  write({ ...untracked, ...ignored });
  mkdirSync(join(root, "empty/inside"), { recursive: true });
  return root;
}

const files = Object.keys({ ...committed, ...untracked, ...ignored });
const others = ["link", "src", "src/deep", "data", "notes", "empty", "empty/inside"];
const fresh = [
  "new",
  "new.txt",
  "new.log",
  "made/here/c",
  "UNIX.txt",
  "private/inner",
  "data/added",
  ":odd 'name\n",
];
const anyPath = fc.constantFrom(...files, ...others, ...fresh);
const anyAction = fc.record({
  kind: fc.constantFrom(
    "write",
    "write",
    "append",
    "remove",
    "move",
    "move",
    "copy",
    "mode",
    "link",
    "folder",
    "ignore",
    "unignore",
  ),
  path: anyPath,
  other: anyPath,
  text: fc.constantFrom("x\n", "x\r\ny\r\n", "x\r\ny\n", "OUT 1\n", "\0\xff", ""),
  mode: fc.constantFrom(0o700, 0o755, 0o770),
});
type Action = typeof anyAction extends fc.Arbitrary<infer Value> ? Value : never;

/** An action that cannot be done, such as writing to a folder, is passed over. None goes through a link. */
function play(root: string, { kind, path, other, text, mode }: Action): void {
  const state = stateOf(root);
  const isLink = (name: string) => state[name]?.startsWith("link") === true;
  const isBehindLink = (name: string): boolean =>
    name.includes("/") && (isLink(dirname(name)) || isBehindLink(dirname(name)));
  if (isBehindLink(path) || isBehindLink(other) || isLink(".gitignore")) return;
  const [at, to] = [join(root, path), join(root, other)];
  const withParent = (name: string) => {
    mkdirSync(dirname(name), { recursive: true });
    return name;
  };
  const replace = () => rmSync(at, { recursive: true, force: true });
  try {
    if (kind === "remove") replace();
    else if (kind === "move" && lstatSync(at)) renameSync(at, withParent(to));
    else if (kind === "ignore") appendFileSync(join(root, ".gitignore"), `\n/${path}\n`);
    else if (kind === "unignore") writeFileSync(join(root, ".gitignore"), "");
    else if (kind === "link" || kind === "folder") {
      replace();
      if (kind === "link") symlinkSync(`elsewhere/${other}`, withParent(at));
      else mkdirSync(at, { recursive: true });
    } else if (isLink(path)) return;
    else if (kind === "write") writeFileSync(withParent(at), text, "latin1");
    else if (kind === "append") appendFileSync(at, text, "latin1");
    else if (kind === "mode") chmodSync(at, mode);
    else if (state[other] === undefined && !other.startsWith(path)) {
      execFileSync("cp", ["-R", at, to], { stdio: "ignore" });
      replace();
    }
  } catch {}
}

function duplicate(root: string): string {
  const copy = temporaryFolder();
  execFileSync("cp", ["-a", `${root}/.`, copy]);
  execFileSync("git", ["update-index", "-q", "--refresh"], { cwd: copy });
  return copy;
}

const isAtOrUnder = (path: string, other: string) => `${path}/`.startsWith(other.replace(/\/?$/, "/"));
const differing = (a: Record<string, string>, b: Record<string, string>) =>
  Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);
const settings = (runs: number) => ({
  seed: Number(process.env.WORKSPACE_SEED ?? 20),
  numRuns: Number(process.env.WORKSPACE_RUNS ?? runs),
  endOnFailure: true,
});

test("undo gives back the same bytes and modes or says what it kept, and redo and apply give the agent's result", async () => {
  const model = createUntidyRepository();
  // A file that is over two seconds old is watched in another way, so the later runs get older files.
  const roots = Array.from({ length: settings(12).numRuns }, () => duplicate(model));
  const property = fc.asyncProperty(fc.array(anyAction, { minLength: 1, maxLength: 8 }), async (actions) => {
    const [root, other] = [roots.pop() as string, duplicate(model)];
    const before = stateOf(root);
    const workspace = await openWorkspace({ cwd: root });
    try {
      for (const action of actions) play(root, action);
      const after = stateOf(root);
      const span = [workspace.first, await workspace.snapshot()] as const;
      const leftOut = span.flatMap((snapshot) => workspace.list(snapshot).ignored);
      const concernsIgnored = (path: string) =>
        leftOut.some((out) => isAtOrUnder(path, out) || isAtOrUnder(out, path));

      const refusal = await workspace.apply(...span, { cwd: other }).then(
        () => undefined,
        (error: Error) => error.message,
      );
      // Only an ignored file, which no snapshot has, can be in the way.
      const inTheWay = refusal?.split("changed: ").at(-1)?.split(", ") ?? [];
      expect(inTheWay.filter((path) => !concernsIgnored(path))).toEqual([]);
      const wrong = differing(stateOf(other), refusal === undefined ? after : before);
      expect(wrong.filter((path) => refusal !== undefined || !concernsIgnored(path))).toEqual([]);
      for (const [path, text] of Object.entries(ignored))
        expect(stateOf(other)[path]).toBe(`file 644 ${text}`);

      const { kept } = await workspace.undo(...span);
      const undone = stateOf(root);
      const isExplained = (path: string) =>
        kept.some((item) => isAtOrUnder(path, item.path) || isAtOrUnder(item.path, path));
      expect(differing(undone, before).filter((path) => !isExplained(path))).toEqual([]);
      const mayKeep = actions.some(({ path, other: to }) => concernsIgnored(path) || concernsIgnored(to));
      expect(kept.filter(({ reason }) => !mayKeep && reason !== "ignored")).toEqual([]);
      const holds = (state: Record<string, string>, text: string) =>
        Object.values(state).some((file) => file.includes(text));
      for (const text of Object.values(ignored)) expect(holds(undone, text), text).toBe(holds(after, text));

      await workspace.redo(...span);
      expect(stateOf(root)).toEqual(after);
    } finally {
      await workspace.close();
    }
  });
  await fc.assert(property, settings(12));
}, 600_000);

test("an undo or an apply whose write fails at any point changes nothing", async () => {
  const model = createUntidyRepository();
  const mine = anyAction.filter(({ path, other }) => !/data|secret|log|^src$/m.test(`${path}\n${other}`));
  const property = fc.asyncProperty(fc.array(mine, { minLength: 4, maxLength: 6 }), async (actions) => {
    const [root, other] = [duplicate(model), duplicate(model)];
    const workspace = await openWorkspace({ cwd: root });
    try {
      for (const action of actions) play(root, action);
      const span = [workspace.first, await workspace.snapshot()] as const;
      const file = join(temporaryFolder(), "changes");
      await workspace.saveChanges(...span, file);
      for (const [folder, action] of [
        [other, () => applyChanges(file, { cwd: other })],
        [root, () => workspace.undo(...span)],
      ] as const) {
        const untouched = stateOf(folder);
        let failure: unknown;
        const attempt = () =>
          action().then(
            () => (failure = undefined),
            (error: unknown) => (failure = error),
          );
        for (let count = 0; await withFailingWrite(count, attempt); count++) {
          expect(failure).toMatchObject({ message: expect.stringContaining("no space left") });
          expect(stateOf(folder)).toEqual(untouched);
        }
        expect(failure).toBeUndefined();
      }
    } finally {
      await workspace.close();
    }
  });
  await fc.assert(property, settings(2));
}, 600_000);
