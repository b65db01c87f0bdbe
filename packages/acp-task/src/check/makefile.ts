// Reads as much of a makefile as is needed to see which files and commands a target leads to.
import { posix } from "node:path";
import { judgingNames } from "./conventions.js";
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
): { makefiles: string[]; files: string[]; tests: string[]; lines: string[] } {
  const given = valuesOf(args, /^(?:-f|--(?:make)?file)$/);
  const makefiles = new Set(given.length > 0 ? given : ["GNUmakefile", "makefile", "Makefile"]);
  const variables = new Map(Object.entries({ MAKE: "make", CURDIR: "." }));
  const rules: Rule[] = [];
  for (const name of makefiles) {
    const [start = "", end] = posix.basename(name).split("*");
    const folder = posix.dirname(name);
    for (const each of end === undefined ? [] : tree.list(tree.path(folder, place) ?? "."))
      if (each.startsWith(start) && each.endsWith(end ?? "")) makefiles.add(posix.join(folder, each));
    const makefile = readMakefile(tree.read(tree.path(name, place)) ?? "", variables);
    rules.push(...makefile.rules);
    for (const include of makefile.includes) makefiles.add(include);
  }

  const phony = rules.flatMap((rule) => (rule.targets[0] === ".PHONY" ? rule.prerequisites : []));
  const goals = args.filter((arg, at) => !/^-|=|^\d+$/.test(arg) && !/^-[Cf]$/.test(args[at - 1] ?? ""));
  const files = [variables.get("SHELL") ?? ""];
  const used = rulesFor(goals.length > 0 ? goals : wordsOf(variables.get(".DEFAULT_GOAL") ?? ""), rules);
  const lines = used.flatMap(({ targets, prerequisites, recipe }) => {
    const commands = recipe.map((line) => expandVariables(line, variables).replace(/^[@+\s-]+/, ""));
    // If a file with the name of a target appears, make has nothing to do, and succeeds.
    const isMade = (name: string) =>
      commands.some((line) => line.includes("$@") || line.includes(`-o ${name}`));
    const unguarded = targets.filter(
      (name) => /^[\w-]+$/.test(name) && !phony.includes(name) && !isMade(name),
    );
    // So it is with a file that only records that the tests have passed.
    const stamps = commands.some((line) => /\btouch\s/.test(line))
      ? targets.filter((name) => !name.includes("%"))
      : [];
    files.push(...[...unguarded, ...stamps].filter((name) => tree.isAbsent(tree.path(name, place))));
    return commands.map((line) => line.replaceAll("$<", prerequisites[0] ?? "").replaceAll("$$", () => "$"));
  });
  const sources = used.flatMap(({ prerequisites }) => prerequisites);
  const tests = sources.filter(
    (name) => /\.(?:c|cc|cpp)$/.test(name) && judgingNames.test(posix.basename(name)),
  );
  return { makefiles: [...makefiles], files, tests, lines };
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
  for (const line of makefileLines(text)) {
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

function expandVariables(text: string, variables: ReadonlyMap<string, string>): string {
  // A variable may name itself, so the rounds are counted.
  for (let round = 0; round < 6 && text.length < longestText; round++) {
    text = text
      .replace(/(?<!\$)\$[({]([\w.-]+)[)}]/g, (whole, name: string) => variables.get(name) ?? whole)
      .replace(/\$\((?:wildcard|abspath|realpath) ([^()]*)\)/g, "$1");
  }
  return text;
}

/** The rules that making these targets can use. With no target, make takes the first. */
function rulesFor(goals: readonly string[], rules: readonly Rule[]): Rule[] {
  const first = rules.flatMap(({ targets }) => targets).find((target) => !/^\.|%/.test(target));
  const wanted = new Set(goals.length > 0 || !first ? goals : [first]);
  const found = new Set<Rule>();
  for (const goal of wanted) {
    for (const rule of rules.filter(({ targets }) => targets.some((target) => makes(target, goal)))) {
      found.add(rule);
      for (const prerequisite of rule.prerequisites) wanted.add(prerequisite);
    }
  }
  return [...found];
}

function makes(target: string, goal: string): boolean {
  const [start = "", end] = target.split("%");
  return end === undefined ? target === goal : goal.startsWith(start) && goal.endsWith(end);
}
