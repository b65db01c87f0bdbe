// Files such as package.json, of which only a part concerns the check.
import { posix } from "node:path";
import { type Fields, fieldsOf, isFields, valueAt } from "@rollcall/helpers";
import { graftRustTests, rustTests, splitGradle } from "./code-blocks.js";
import { judgingNames } from "./conventions.js";
import { makefileLines } from "./makefile.js";
import type { Route } from "./route.js";

/** A file that does not exist is the empty text. Both functions throw for text that they cannot parse. */
export interface SharedFile {
  /** What concerns the check, in a form that is only good for comparing. */
  part(text: string): string;
  /** One version of the file, with the check's part of another. */
  graft(partFrom: string, restFrom: string): string;
}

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

/** Whether one of them concerns a check depends on its route. */
export const sharedNames: RegExp =
  /^(?:package\.json|tsconfig.*\.json|pyproject\.toml|Cargo\.toml|Pipfile|setup\.cfg|tox\.ini|pnpm-workspace\.yaml|pom\.xml|.*\.(?:gradle|gradle\.kts|rs))$/;

export async function sharedFileAt(path: string, route: Route): Promise<SharedFile | undefined> {
  const name = posix.basename(path);
  const uses = (programs: RegExp) => route.programs.some((program) => programs.test(program));
  const usesPython =
    uses(/^(?:py|tox|nox|coverage|uv|poetry|hatch|pdm|poe|ruff|mypy|flake8|black|isort)/) || route.runsTests;

  if (name === "package.json") {
    const wanted = [...packageKeys, ...route.scripts.map((script) => ["scripts", script])];
    return withKeys({ parse: (text) => JSON.parse(text || "{}"), stringify: toJson }, () => wanted);
  }
  if (/^tsconfig.*\.json$/.test(name) && (uses(/^(?:vue-)?ts(?:c|go)$/) || route.files.includes(path))) {
    const { parse } = await import("jsonc-parser");
    return withKeys({ parse: (text) => parse(text), stringify: toJson }, (values) => {
      const options = values.flatMap((value) => Object.keys(fieldsOf(value.compilerOptions)));
      const strict = options.filter((option) => strictness.test(option)).sort();
      return [...tsconfigKeys, ...strict.map((option) => ["compilerOptions", option])];
    });
  }
  if (name === "pyproject.toml" && usesPython)
    return withKeys(await import("smol-toml"), () => pyprojectKeys);
  if (name === "Cargo.toml" && route.runsTests) return withKeys(await import("smol-toml"), () => cargoKeys);
  if (name === "Pipfile" && uses(/^pipenv$/))
    return withKeys(await import("smol-toml"), () => keys("scripts"));
  if (/^(?:setup\.cfg|tox\.ini)$/.test(name) && usesPython) {
    const ofTox = uses(/^tox$/) ? "|tox|testenv" : "";
    return withSections(
      /^(?=\[)/m,
      new RegExp(`^\\[\\s*(?:(?:tool:)?pytest|coverage|flake8|mypy|pylint|isort|aliases${ofTox})`),
    );
  }
  if (name === "pnpm-workspace.yaml" && uses(/^pnpm$/)) {
    const isAboutInstalling =
      /catalog|overrides|allowBuilds|\w*Dependencies|packageExtensions|minimumReleaseAge/;
    return withSections(/^(?=[\w"'{])/m, new RegExp(`^(?!#|${isAboutInstalling.source})\\S`));
  }
  if (name === "pom.xml" && route.runsTests) return pom;
  if (/\.gradle(?:\.kts)?$/.test(name) && uses(/^gradlew?$/)) return gradle;
  if (name.endsWith(".rs") && route.runsTests) return { part: rustTests, graft: graftRustTests };
  return undefined;
}

const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

function withKeys(
  format: { parse(text: string): unknown; stringify(value: Fields): string },
  keysOf: (values: readonly Fields[]) => readonly string[][],
): SharedFile {
  const parse = (text: string) => fieldsOf(format.parse(text));
  return {
    part(text) {
      const value = parse(text);
      const found = keysOf([value]).map((key) => [key, valueAt(value, ...key)]);
      return JSON.stringify(found.filter(([, field]) => field !== undefined));
    },
    graft(partFrom, restFrom) {
      const [from, into] = [parse(partFrom), parse(restFrom)];
      return format.stringify(
        keysOf([from, into]).reduce((all, key) => setAt(all, key, valueAt(from, ...key)), into),
      );
    },
  };
}

function setAt(fields: Fields, [name = "", ...rest]: readonly string[], value: unknown): Fields {
  const { [name]: old, ...others } = fields;
  if (value === undefined && (rest.length === 0 || !isFields(old))) return others;
  return { ...fields, [name]: rest.length === 0 ? value : setAt(fieldsOf(old), rest, value) };
}

function withSections(start: RegExp, concernsCheck: RegExp): SharedFile {
  const pick = (text: string, wanted: boolean) =>
    text
      .split(start)
      .filter((section) => concernsCheck.test(section) === wanted)
      .map((section) => `${section.trimEnd()}\n`)
      .join("");
  return {
    part: (text) => pick(text, true),
    graft: (partFrom, restFrom) => pick(restFrom, false) + pick(partFrom, true),
  };
}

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

const pom: SharedFile = {
  part(text) {
    const { sections, properties } = splitPom(text);
    const isOnlyForCompiling = (plugin: string) =>
      plugin.includes("maven-compiler-plugin") && !/skip|test|exclude|phase/i.test(plugin);
    return [...sections, ...properties]
      .join("")
      .replace(/<plugin>[^]*?<\/plugin>/g, (plugin) => (isOnlyForCompiling(plugin) ? "" : plugin))
      .replace(/\s+|<\/?(?:build|plugins)>/g, "");
  },
  graft(partFrom, restFrom) {
    const { sections, properties } = splitPom(partFrom);
    const { rest } = splitPom(restFrom);
    const end = rest.includes("</properties>") ? "" : "<properties></properties>";
    return rest
      .replace(/<properties\s*\/>/, "")
      .replace("</project>", () => `${end}${sections.join("\n")}</project>`)
      .replace("</properties>", () => `${properties.join("\n")}</properties>`);
  },
};

const compiles = /^\t\s*@?(?:\$[({](?:CC|CXX|AR)[)}]|cc|gcc|g\+\+|c\+\+|clang(?:\+\+)?)\s[^;&|]*$/;

const isSource = (word: string) =>
  /^(?:[\w./-]+\.(?:[chosS]|cc|cpp|hpp)|-l\w+):?$/.test(word) && !judgingNames.test(word);
const withoutSources = (line: string) =>
  line
    .split(/ +/)
    .filter((word) => !isSource(word))
    .join(" ");

/** The rules that only compile one source file, and all other lines. */
function splitMakefile(text: string): { objects: string[]; lines: string[] } {
  const [objects, lines]: [string[], string[]] = [[], []];
  let isObjectRule = false;
  for (const line of makefileLines(text)) {
    if (!line.startsWith("\t")) isObjectRule = /^\S+\.o:/.test(line) && line.split(/\s+/).every(isSource);
    (isObjectRule && (!line.startsWith("\t") || compiles.test(line)) ? objects : lines).push(line);
  }
  return { objects, lines };
}

/** A makefile may gain source files and libraries. Any other change can alter what a target does. */
export const makefile: SharedFile = {
  part: (text) => splitMakefile(text).lines.map(withoutSources).join("\n"),
  graft(partFrom, restFrom) {
    const now = makefileLines(restFrom);
    const old = makefileLines(partFrom);
    const added = new Map(
      now.filter((line) => !old.includes(line)).map((line) => [withoutSources(line), line]),
    );
    const lines = old.map((line) => (now.includes(line) ? line : (added.get(withoutSources(line)) ?? line)));
    // Of two recipes for one object, make takes the later.
    return `${[...lines, ...splitMakefile(restFrom).objects].join("\n")}\n`;
  },
};
