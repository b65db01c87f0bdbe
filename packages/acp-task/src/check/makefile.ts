// Reads as much of a makefile as is needed to see which files and commands a target leads to.
import { posix } from "node:path";
import { testWords, wildcard } from "./conventions.js";
import { valuesOf } from "./shell-line.js";
import type { Place, Tree } from "./tree.js";

interface Makefile {
  includes: string[];
  rules: Rule[];
}

interface Rule {
  targets: string[];
  prerequisites: string[];
  recipe: string[];
}

const assignment = /^(?:(?:export|override)\s+)*([\w.-]+)\s*(\+|\?|:{1,2}|!)?=\s*(.*)$/s;
const wordsOf = (text: string) => text.split(/[\s|]+/).filter(Boolean);

/** What `make` with these arguments reads and runs. The names are from its own folder, and a makefile's may hold a `*`. */
export function followMake(
  args: readonly string[],
  place: Place,
  tree: Tree,
): Record<"makefiles" | "files" | "stamps" | "tests" | "lines", string[]> {
  const given = valuesOf(args, /^(?:-f|--(?:make)?file)$/);
  const makefiles = new Set(given.length > 0 ? given : ["GNUmakefile", "makefile", "Makefile"]);
  const variables = new Map(Object.entries({ MAKE: "make", CURDIR: "." }));
  const rules: Rule[] = [];
  for (const name of makefiles) {
    for (const each of name.includes("*") ? filesMatching(name, place, tree) : []) makefiles.add(each);
    const makefile = readMakefile(tree.read(tree.path(name, place)) ?? "", variables);
    rules.push(...makefile.rules);
    for (const include of makefile.includes) makefiles.add(include);
  }

  for (const [, name, , value = ""] of args.map((arg) => assignment.exec(arg) ?? []))
    if (name) variables.set(name, value);

  const phony = rules.flatMap((rule) => (rule.targets[0] === ".PHONY" ? rule.prerequisites : []));
  const goals = args.filter((arg, at) => !/^-|=|^\d+$/.test(arg) && !/^-[Cf]$/.test(args[at - 1] ?? ""));
  const used = rulesFor(goals.length > 0 ? goals : wordsOf(variables.get(".DEFAULT_GOAL") ?? ""), rules);
  const read = (name: string) => tree.read(tree.path(name, place));
  const stamps: string[] = [];
  const lines = used.flatMap(({ target, prerequisites, recipe }) => {
    const automatic: Record<string, string> = {
      "@": target,
      "<": prerequisites[0] ?? "",
      "^": prerequisites.join(" "),
      $: "$",
    };
    const commands = recipe
      .flatMap((line) => expandVariables(line, variables).split("\n"))
      .map((line) =>
        line.replace(/^[@+\s-]+/, "").replace(/\$([@<^$])/g, (_, name: string) => automatic[name] ?? ""),
      );
    // If a file with the name of a target appears, make has nothing to do, and succeeds.
    const isBuilt =
      commands.some((line) => line.includes(`-o ${target}`)) || recipe.some((line) => line.includes("$@"));
    const isUnguarded = /^[\w-]+$/.test(target) && !phony.includes(target) && !isBuilt;
    // So it is with an empty file that only records that the tests have passed.
    const isStamp = commands.some((line) => /\btouch\s/.test(line));
    if ((isUnguarded || isStamp) && (tree.isAbsent(tree.path(target, place)) || read(target) === ""))
      stamps.push(target);
    return commands;
  });
  // Which folders it enters may be known only when it runs.
  if (lines.some((line) => /\bmake\b/.test(line) && /(?:-C|\bcd) "?\$/.test(line)))
    makefiles.add("*/Makefile");
  const named = new Set([...used.flatMap(({ prerequisites }) => prerequisites), ...lines.flatMap(wordsOf)]);
  const tests = [...named]
    .filter((name) => /\.(?:[co]|cc|cpp)$/.test(name) && testWords.test(posix.basename(name)))
    .flatMap((name) => ["c", "cc", "cpp"].map((ending) => name.replace(/\w+$/, ending)))
    .filter((name) => /\bmain\s*\(|assert|expect/i.test(read(name) ?? ""));
  return { makefiles: [...makefiles], files: [variables.get("SHELL") ?? ""], stamps, tests, lines };
}

/** The names that a glob stands for, if only its last part has a `*`. */
export function filesMatching(glob: string, place: Place, tree: Tree): string[] {
  const [folder, pattern] = [posix.dirname(glob), wildcard(posix.basename(glob))];
  const path = tree.path(folder, place);
  return (path ? tree.list(path) : [])
    .filter((name) => pattern.test(name))
    .map((name) => posix.join(folder, name));
}

/** Its lines, with continued ones joined, and without comments. */
export function makefileLines(text: string): string[] {
  return text
    .replace(/\\\r?\n\s*/g, " ")
    .split(/\r?\n/)
    .map((line) => (line.startsWith("\t") ? line : line.replace(/(?<!\\)#.*/, "")).trimEnd())
    .filter(Boolean);
}

/** Reads both branches of a condition. `variables` is shared with the files that include it, or that it includes. */
function readMakefile(text: string, variables: Map<string, string>): Makefile {
  const makefile: Makefile = { includes: [], rules: [] };
  const withoutDefinitions = text.replace(
    /^define ([\w.-]+).*\n([^]*?)^endef/gm,
    (_, name: string, value: string) => {
      variables.set(name, makefileLines(value).join("\n"));
      return "";
    },
  );
  for (const line of makefileLines(withoutDefinitions)) {
    const [, name, operator, value = ""] = assignment.exec(line.trim()) ?? [];
    if (line.startsWith("\t")) makefile.rules.at(-1)?.recipe.push(line.trim());
    else if (name) {
      if (operator === "?" && variables.has(name)) continue;
      const earlier = operator === "+" ? (variables.get(name) ?? "") : "";
      variables.set(name, `${earlier} ${value}`.trim());
    } else if (/^\s*[-s]?include\s/.test(line)) {
      makefile.includes.push(...wordsOf(expandVariables(line, variables)).slice(1));
    } else {
      const [, targets, prerequisites = "", command] =
        /^([^:]+)::?([^;]*)(?:;(.*))?$/s.exec(expandVariables(line, variables)) ?? [];
      if (!targets) continue;
      const recipe = command ? [command] : [];
      makefile.rules.push({ targets: wordsOf(targets), prerequisites: wordsOf(prerequisites), recipe });
    }
  }
  return makefile;
}

const longestText = 100_000;
const mostTargets = 200;

function expandVariables(text: string, variables: ReadonlyMap<string, string>): string {
  // A variable may name itself, so the rounds are counted.
  for (let round = 0; round < 6 && text.length < longestText; round++) {
    text = text
      .replace(/(?<!\$)\$[({]([\w.-]+)[)}]/g, (whole, name: string) => variables.get(name) ?? whole)
      .replace(/\$\((?:wildcard|abspath|realpath|sort|shell which|shell command -v) ([^()]*)\)/g, "$1");
  }
  return text;
}

/** Each target that making these goals can need, with each of its rules. With no goal, make takes the first target. */
function rulesFor(goals: readonly string[], rules: readonly Rule[]): (Rule & { target: string })[] {
  const first = rules.flatMap(({ targets }) => targets).find((target) => !/^\.|%/.test(target));
  const wanted = new Set(goals.length > 0 || !first ? goals : [first]);
  const found: (Rule & { target: string })[] = [];
  const used = new Set<Rule>();
  for (const target of wanted) {
    for (const rule of rules) {
      const stem = rule.targets.map((each) => stemOf(each, target)).find((each) => each !== undefined);
      // One rule can make thousands of files in the same way.
      if (stem === undefined || (used.has(rule) && (target.endsWith(".o") || found.length > mostTargets)))
        continue;
      used.add(rule);
      const prerequisites = rule.prerequisites.map((name) => name.replace("%", () => stem));
      found.push({ ...rule, target, prerequisites });
      for (const prerequisite of prerequisites) wanted.add(prerequisite);
    }
  }
  return found;
}

/** What the `%` of a rule's target stands for. Nothing if the rule does not make the goal. */
function stemOf(target: string, goal: string): string | undefined {
  const [start = "", end] = target.split("%");
  if (end === undefined) return target === goal ? "" : undefined;
  return goal.startsWith(start) && goal.endsWith(end)
    ? goal.slice(start.length, goal.length - end.length)
    : undefined;
}
