import { execFileSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

type Files = Record<string, string | Buffer>;

export interface TestRepository {
  root: string;
  git(this: void, ...args: string[]): string;
  write(this: void, files: Files): void;
  read(path: string): string;
  /** The bytes of every file. With `.git`, this shows any write to the repository. */
  contents(this: void, options?: { withGit?: boolean }): Record<string, string>;
}

export function temporaryFolder(): string {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "rollcall-task tést-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export function repositoryAt(root: string): TestRepository {
  const settings = ["user.name=Test", "user.email=test@example.test", "protocol.file.allow=always"];
  return {
    root,
    git: (...args) =>
      execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
        cwd: root,
        encoding: "utf8",
        stdio: "pipe",
      }),
    write(files) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), content);
      }
    },
    read: (path) => readFileSync(join(root, path), "utf8"),
    contents: ({ withGit = false } = {}) =>
      Object.fromEntries(
        readdirSync(root, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => join(entry.parentPath, entry.name))
          .filter((path) => withGit || !/\/\.git(\/|$)/.test(path))
          .map((path) => [path.slice(root.length + 1), readFileSync(path, "latin1")]),
      ),
  };
}

/** Without `committed`, it has no commit. */
export function createRepository(committed?: Files): TestRepository {
  const repository = repositoryAt(temporaryFolder());
  repository.git("init", "--quiet", "--template=", "--initial-branch=main");
  if (!committed) return repository;
  repository.write(committed);
  repository.git("add", "--all");
  repository.git("commit", "--quiet", "--message=First");
  return repository;
}
