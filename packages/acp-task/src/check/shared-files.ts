// Files such as package.json, of which only a part concerns the check.
import { posix } from "node:path";
import { fieldsOf } from "@rollcall/helpers";
import { graftRustTests, rustTests, splitGradle } from "./code-blocks.js";
import { testWords } from "./conventions.js";
import { type SharedFile, withKeys, withSections, withTests } from "./file-parts.js";
import { makefileLines } from "./makefile.js";
import type { Route } from "./route.js";

const keys = (list: string) =>
  list
    .trim()
    .split(/\s+/)
    .map((key) => key.split("."));

const packageKeys = keys(
  "jest mocha ava vitest tap c8 nyc babel config wireit workspaces eslintConfig eslintIgnore prettier xo",
);
const tsconfigKeys = keys("extends include exclude files references");
const strictness =
  /^(?:strict|no(?!Emit)|skip|allowUn|checkJs|exactOptional|useUnknown|alwaysStrict|suppress)/;
const pyprojectKeys = keys(`
  tool.pytest tool.coverage tool.tox tool.nox tool.hatch.envs tool.poe tool.pdm.scripts tool.taskipy tool.rye.scripts
  tool.mypy tool.pyright tool.ruff tool.pylint tool.black tool.isort project.entry-points.pytest11`);
const cargoKeys = keys(`
  test lib.test lib.doctest lib.harness lib.path package.autotests package.autolib profile.test lints workspace.lints
  workspace.members workspace.default-members workspace.exclude`);

const pythonSections = /^\[\s*(?:(?:tool:)?pytest|coverage|flake8|mypy|pylint|isort|aliases)/;
const pnpmSections =
  /^(?!#|catalog|overrides|allowBuilds|\w*Dependencies|packageExtensions|minimumReleaseAge)\S/;

/** How the file at this path is read, if the route makes it a shared one. A parser is loaded only by the call. */
export function sharedFileAt(
  path: string,
  route: Route,
): (() => SharedFile | Promise<SharedFile>) | undefined {
  const { programs } = route;
  const uses = (names: RegExp) => programs.some((program) => names.test(program));
  const usesPython = () =>
    route.runsTests || uses(/^(?:py|tox|nox|coverage|uv|poetry|hatch|pdm|poe|ruff|mypy|flake8|black|isort)/);
  const toml = (wanted: string[][]) => async () => withKeys(await import("smol-toml"), () => wanted);
  const name = posix.basename(path);

  if (name === "package.json") {
    const wanted = [...packageKeys, ...route.scripts.map((script) => ["scripts", script])];
    return () => withKeys({ parse: (text) => JSON.parse(text || "{}"), stringify: toJson }, () => wanted);
  }
  if (/^tsconfig.*\.json$/.test(name) && (uses(/^(?:vue-)?ts(?:c|go)$/) || route.files.includes(path)))
    return openTsconfig;
  if (name === "pnpm-workspace.yaml" && programs.includes("pnpm"))
    return () => withSections(/^(?=[\w"'{])/m, pnpmSections);
  if (/\.[cm]?[jt]sx?$/.test(name) && programs.includes("includeSource")) return () => inSourceTests;
  if (name === "pyproject.toml" && usesPython()) return toml(pyprojectKeys);
  if (name === "Pipfile" && programs.includes("pipenv")) return toml(keys("scripts"));
  if (name === "tox.ini" && programs.includes("tox")) return () => tox;
  if (/^(?:setup\.cfg|tox\.ini)$/.test(name) && usesPython())
    return () =>
      withSections(/^(?=\[)/m, programs.includes("tox") ? /^\[(?!metadata|options)/ : pythonSections);
  if (/^test.*\.py$/.test(name) && programs.includes("unittest")) return () => unittestModule;
  if (name.endsWith(".py") && programs.includes("doctest")) return () => doctests;
  if (/\.gradle(?:\.kts)?$/.test(name) && uses(/^gradlew?$/)) return () => gradle;
  if (!route.runsTests) return undefined;
  if (name === "Cargo.toml") return toml(cargoKeys);
  if (name.endsWith(".rs")) return () => rust;
  if (name === "pom.xml") return () => pom;
  // `./...` leaves out a folder that has a go.mod of its own.
  const countsWhenNew = !route.folders.includes(posix.dirname(path));
  if (name === "go.mod") return () => ({ ...withSections(/^(?=\w)/m, /^ignore\b/), countsWhenNew });
  return undefined;
}

async function openTsconfig(): Promise<SharedFile> {
  const { parse } = await import("jsonc-parser");
  return withKeys({ parse: (text) => parse(text), stringify: toJson }, (values) => {
    const options = values.flatMap((value) => Object.keys(fieldsOf(value.compilerOptions)));
    const strict = options.filter((option) => strictness.test(option)).sort();
    return [...tsconfigKeys, ...strict.map((option) => ["compilerOptions", option])];
  });
}

const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** Vitest's `if (import.meta.vitest) { … }`. */
const inSourceTests: SharedFile = withTests(
  (text) => text.match(/^if \(import\.meta\.vitest\).*(?:\r?\n(?:[ \t].*)?$)*(?:\r?\n\})?/gm) ?? [],
  (code, tests) => [code, ...tests].join("\n"),
);

/** Besides docstrings, doctest runs the texts in a module's `__test__`. */
const doctests: SharedFile = withTests(
  (text) =>
    text.match(/[rR]?("""|''')(?:\\[^]|[^\\])*?\1/g)?.filter((literal) => literal.includes(">>> ")) ?? [],
  (code, tests) => {
    const table = `\n__test__ = {${tests.map((test, index) => `"${index}": ${test}`).join(", ")}}\n`;
    return code.replace(/^if __name__|(?![^])/m, (main) => table + main);
  },
  '""',
);

/** unittest loads every `test*.py`, but `testimonials.py` is no test. */
const unittestModule: SharedFile = withTests(
  (text) => (text.includes("TestCase") ? [text] : []),
  (_, tests) => tests.join(""),
);

const rustExamples = withTests(
  (text) => text.match(/^[ \t]*\/\/[/!] *```.*(?:\r?\n[ \t]*\/\/[/!].*)*?\r?\n[ \t]*\/\/[/!] *```.*/gm) ?? [],
  (code, tests) =>
    code + tests.map((test) => `\n${test.replaceAll("//!", "///")}\nconst _: () = ();\n`).join(""),
);

/** Its test items, and the examples in its documentation. */
const rust: SharedFile = {
  holdsTests: true,
  part: (text) => rustTests(text) + rustExamples.part(text),
  graft: (partFrom, restFrom) => rustExamples.graft(partFrom, graftRustTests(partFrom, restFrom)),
};

const toxDependencies = /^deps\s*=.*\r?\n?(?:[ \t].*\r?\n?)*/m;
const toxSections = (text: string) => text.split(/^(?=\[)/m).map((section) => `${section.trimEnd()}\n`);

/** All but what each environment installs. */
const tox: SharedFile = {
  part: (text) =>
    toxSections(text)
      .map((section) => section.replace(toxDependencies, ""))
      .join(""),
  graft: (partFrom, restFrom) =>
    toxSections(partFrom)
      .map((section) => {
        const twin = toxSections(restFrom).find((each) => each.split("\n")[0] === section.split("\n")[0]);
        return section.replace(toxDependencies, "") + ((twin ?? section).match(toxDependencies) ?? "");
      })
      .join(""),
};

const gradle: SharedFile = {
  part: (text) => splitGradle(text).check,
  graft: (partFrom, restFrom) => splitGradle(partFrom).check + splitGradle(restFrom).rest,
};

const pomSections = /<(profiles|build|packaging|modules)>[^]*?<\/\1>/g;
const pomProperties =
  /<([\w.-]*(?:[sS]kip|[tT]est|surefire|failsafe|argLine|[gG]roups|jacoco)[\w.-]*)(?<![vV]ersion)>[^<]*<\/\1>/g;

function splitPom(text: string): { sections: string[]; properties: string[]; rest: string } {
  const sections: string[] = [];
  const properties: string[] = [];
  const take = (list: string[]) => (found: string) => (list.push(found), "");
  const rest = text
    .replace(/<!--[^]*?-->/g, "")
    .replace(pomSections, take(sections))
    .replace(/<properties>[^]*?<\/properties>/, (all) => all.replace(pomProperties, take(properties)));
  return { sections, properties, rest };
}

const onlyCompiles = (plugin: string) =>
  plugin.includes("maven-compiler-plugin") && !/skip|test|exclude|phase/i.test(plugin);

const pom: SharedFile = {
  part(text) {
    const { sections, properties } = splitPom(text);
    return [...sections, ...properties]
      .join("")
      .replace(/<plugin>[^]*?<\/plugin>/g, (plugin) => (onlyCompiles(plugin) ? "" : plugin))
      .replace(/\s+|<\/?(?:build|plugins)>/g, "");
  },
  graft(partFrom, restFrom) {
    const { sections, properties } = splitPom(partFrom);
    const { rest } = splitPom(restFrom);
    const newModules = restFrom.match(/<module>[^<]*<\/module>/g)?.filter((each) => !partFrom.includes(each));
    const part = sections.join("\n").replace("</modules>", (end) => [...(newModules ?? []), end].join(""));
    const end = rest.includes("</properties>") ? "" : "<properties></properties>";
    return rest
      .replace(/<properties\s*\/>/, "")
      .replace("</project>", () => `${end}${part}</project>`)
      .replace("</properties>", () => `${properties.join("\n")}</properties>`);
  },
};

const compiles = /^\t\s*@?(?:\$[({](?:CC|CXX|AR)[)}]|cc|gcc|g\+\+|c\+\+|clang(?:\+\+)?)\s[^;&|]*$/;

const isSource = (word: string) =>
  /^(?:[\w./-]+\.(?:[chosS]|cc|cpp|hpp|java):?|-[lLI][\w./-]+|-pthread|-std=\S+)$/.test(word) &&
  !testWords.test(word);
const withoutSources = (line: string) =>
  line
    .split(/ +/)
    .filter((word) => !isSource(word))
    .join(" ");

/** The lines that only add libraries or compile one source file, and all others. */
function splitMakefile(text: string): { free: string[]; lines: string[] } {
  const [free, lines]: [string[], string[]] = [[], []];
  let isObjectRule = false;
  for (const line of makefileLines(text)) {
    const isRecipe = line.startsWith("\t");
    if (!isRecipe) isObjectRule = /^\S+\.o:/.test(line) && line.split(/\s+/).every(isSource);
    const addsSources = /^(?:\w+ ?\+|(?:LDLIBS|LDFLAGS|LIBS) ?[:?]?)=$/.test(withoutSources(line));
    (addsSources || (isObjectRule && (!isRecipe || compiles.test(line))) ? free : lines).push(line);
  }
  return { free, lines };
}

/** A makefile may gain source files and libraries. Any other change can alter what a target does. */
export const makefile: SharedFile = {
  countsWhenNew: true,
  part: (text) => splitMakefile(text).lines.map(withoutSources).join("\n"),
  graft(partFrom, restFrom) {
    const now = makefileLines(restFrom);
    const old = makefileLines(partFrom);
    const added = new Map(
      now.filter((line) => !old.includes(line)).map((line) => [withoutSources(line), line]),
    );
    const lines = old.map((line) => (now.includes(line) ? line : (added.get(withoutSources(line)) ?? line)));
    const variableOf = (line: string) => /^(\w+) ?[+:?]?=/.exec(line)?.[1];
    for (const line of splitMakefile(restFrom).free) {
      // Of two recipes for one object, make takes the later. A variable must be whole before a rule reads it.
      if (!variableOf(line)) lines.push(line);
      else if (!lines.includes(line))
        lines.splice(lines.findLastIndex((each) => variableOf(each) === variableOf(line)) + 1, 0, line);
    }
    return `${lines.join("\n")}\n`;
  },
};
