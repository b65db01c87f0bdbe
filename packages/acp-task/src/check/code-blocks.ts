// Finds the parts of Rust and Gradle files by their braces. Neither needs more of a parser than that.

/** Comments and literals, in which a brace means nothing. In Rust, a lone `'` starts a lifetime. */
const rustTokens =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|\b[bc]?r(#*)"[^]*?(?:"\1|$)|"(?:[^"\\]|\\[^])*"?|'(?:[^'\\]|\\[^'\n]*|\\')'|[{}[\]();]/g;
const gradleTokens = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[{}[\]()\n]/g;

interface Item {
  text: string;
  /** Its text before the first brace, without comments. */
  head: string;
  /** Where the text between its braces starts. */
  bodyAt?: number;
}

/** The items at the top level. Joined, they give the text again. */
function splitItems(text: string, tokens: RegExp): Item[] {
  const items: Item[] = [];
  let [start, depth] = [0, 0];
  let bodyAt: number | undefined;
  function endItem(end: number): void {
    const head = text.slice(start, bodyAt ?? end).replace(tokens, (token) => (token[0] === "/" ? "" : token));
    items.push({ text: text.slice(start, end), head: head.trim(), bodyAt: bodyAt && bodyAt - start });
    [start, bodyAt] = [end, undefined];
  }
  for (const { 0: token, index } of text.matchAll(tokens)) {
    if (token === "{" && depth === 0) bodyAt = index + 1;
    if (/^[{[(]$/.test(token)) depth++;
    else if (/^[}\])]$/.test(token)) depth--;
    // An attribute with `#!` belongs to the file, and not to the next item.
    const endsAttribute = depth === 0 && token === "]" && /^\s*#!/m.test(text.slice(start, index));
    if (depth === 0 && (/^[};\n]$/.test(token) || endsAttribute)) endItem(index + 1);
  }
  endItem(text.length);
  return items;
}

const isTest = ({ head }: Item) =>
  /#\[\s*(?:cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?test\b|(?:\w+::)*(?:test|rstest|test_case)\b)|#!\[.*\btest\b/.test(
    head,
  );
const isModule = ({ head, text }: Item) => /\bmod\s+\w+\s*\{$/.test(head) && text.endsWith("}");
const bodyOf = ({ text, bodyAt }: Item) => text.slice(bodyAt, -1);

/** The test modules and test functions of a Rust file, also inside its other modules. */
export function rustTests(text: string): string {
  return splitItems(text, rustTokens)
    .map((item) => {
      if (isTest(item)) return item.text.trim();
      const inner = isModule(item) ? rustTests(bodyOf(item)) : "";
      return inner && item.head + inner;
    })
    .join("");
}

/** A Rust file without the test functions that `isGone` picks by their text. */
export function withoutRustTests(text: string, isGone: (test: string) => boolean): string {
  return splitItems(text, rustTokens)
    .map((item) => {
      if (isModule(item))
        return `${item.text.slice(0, item.bodyAt)}${withoutRustTests(bodyOf(item), isGone)}}`;
      return isTest(item) && isGone(item.text) ? "" : item.text;
    })
    .join("");
}

/** The code of `restFrom` with the tests of `testsFrom`. */
export function graftRustTests(testsFrom: string, restFrom: string): string {
  const wanted = splitItems(testsFrom, rustTokens);
  const modules = new Map(
    wanted.filter((item) => !isTest(item) && isModule(item)).map((item) => [item.head, item]),
  );
  const rest = splitItems(restFrom, rustTokens).map((item) => {
    // The comments that describe the whole file come before its first item.
    if (isTest(item)) return item.text.match(/^\s*\/\/!.*\n/gm)?.join("") ?? "";
    if (!isModule(item)) return item.text;
    const twin = modules.get(item.head);
    modules.delete(item.head);
    return `${item.text.slice(0, item.bodyAt)}${graftRustTests(twin ? bodyOf(twin) : "", bodyOf(item))}}`;
  });
  const tests = wanted.filter(isTest);
  const isInner = ({ head }: Item) => head.startsWith("#!");
  // A module that is gone, or has other attributes now, must not take its tests with it.
  const lost = [...modules.values()].filter((item) => rustTests(bodyOf(item)) !== "");
  const last = [...tests.filter((item) => !isInner(item)), ...lost];
  return [
    ...tests.filter(isInner).map(({ head }) => `${head}\n`),
    ...rest,
    ...last.map(({ text }) => `\n${text.replace(/^\s*\/\/!.*\n/gm, "")}\n`),
  ].join("");
}

/** A Gradle script is all settings of the check, but for its dependencies and its name. It may include more projects. */
export function splitGradle(text: string): { check: string; rest: string } {
  const items = splitItems(text, gradleTokens);
  const isFree = ({ head }: Item) =>
    /^(?:dependencies\s*\{$|(?:version|group|description)\s*=\s*(["'])[^"'$]*\1$)/.test(head);
  const join = (list: Item[]) =>
    list
      .filter(({ head }) => head !== "")
      .map((item) => `${item.text.trim()}\n`)
      .join("");
  return {
    check: join(items.filter((item) => !isFree(item))),
    rest: join(items.filter((item) => isFree(item) || /^include\b/.test(item.head))),
  };
}
