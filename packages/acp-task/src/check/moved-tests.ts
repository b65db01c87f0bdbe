// Rust keeps its tests in the files of the code. When code moves to another file, its earlier tests must follow it.
import { posix } from "node:path";
import type { Versions } from "./check-files.js";
import { withoutRustTests } from "./code-blocks.js";
import { type Content, textOf } from "./swap.js";

const namesIn = (text: string, pattern: RegExp) => new Set(text.match(pattern));
const functions = /(?<=\bfn )\w+/g;
const modules = /(?<=^\s*(?:pub\S* )?mod )\w+(?=;)/gm;
const hasTests = (text: string) => /#\[(?:\w+::)*(?:test|rstest|test_case)\b|\/\/[/!]\s*```/.test(text);
const withoutSpaces = (text: string) => text.replace(/\s+/g, "");

/** Gives the changed source files with their `tests`, and adds those that are no longer part of their crate. */
export async function followMovedTests(
  changed: readonly Versions[],
  read: (path: string) => Promise<Content | undefined>,
): Promise<Versions[]> {
  const files = [...changed, ...(await undeclared(changed, read))].map((versions) => {
    const [old, now] = [textOf(versions.before), textOf(versions.after)];
    const [had, has] = [namesIn(old, functions), namesIn(now, functions)];
    return { ...versions, tests: { old, now }, old, had, has };
  });
  for (const [index, file] of files.entries()) {
    const lost = [...file.had].filter((name) => !file.has.has(name));
    if (lost.length === 0 || !hasTests(file.old)) continue;
    const others = files
      .filter((other) => other !== file && other.after)
      .map((other) => ({
        other,
        gained: lost.filter((name) => other.has.has(name) && !other.had.has(name)).length,
      }))
      .sort((one, two) => two.gained - one.gained);
    // A test that has moved as it was is not altered.
    const moved = others
      .map(({ other, gained }) => (gained > 1 ? withoutSpaces(textOf(other.after)) : ""))
      .join();
    const rest = withoutRustTests(file.old, (test) => moved.includes(withoutSpaces(test)));
    const inherited = file.tests.old.slice(file.old.length);
    file.tests.old = rest + inherited;

    // The others go to the file that has most of the code now. If the code is gone, they fail in any file.
    const { other: heir, gained = 0 } = others[0] ?? {};
    if (!heir || !hasTests(rest) || (file.after && gained <= file.had.size - lost.length)) continue;
    heir.tests.old += `\n${rest.replace(/\bmod (tests?)\s*\{/g, `mod $1_${index} {`)}`;
    if (file.after) file.tests.old = inherited;
    else file.tests.now = heir.before ? "" : textOf(heir.after);
  }
  return files;
}

/** The files whose `mod` line is gone. To the compiler, they are deleted. */
async function undeclared(
  changed: readonly Versions[],
  read: (path: string) => Promise<Content | undefined>,
): Promise<Versions[]> {
  const declared = namesIn(changed.map(({ after }) => textOf(after)).join("\n"), modules);
  const paths = changed.flatMap(({ path, before }) => {
    const folder = path.replace(/(?:\b(?:lib|main|mod))?\.rs$/, "");
    return [...namesIn(textOf(before), modules)]
      .filter((name) => !declared.has(name))
      .flatMap((name) => [posix.join(folder, `${name}.rs`), posix.join(folder, name, "mod.rs")])
      .filter((each) => !changed.some((file) => file.path === each));
  });
  return Promise.all(paths.map(async (path) => ({ path, before: await read(path), after: undefined })));
}
