import type { Node } from "oxc-parser";
import { packageOf, readPackages } from "../../workspace/packages.js";
import { importsIn, nodesIn, parseSource, type SourceFile } from "./syntax.js";

const profiles = "@rollcall/engine-profiles";
const exempt = new Set([profiles, "@rollcall/canary-plugin"]);
/** One engine shares its name with a property. */
const cssDeclaration = /\w+: ?[a-z-]+ ?[;}]/g;

/** Finds source that knows an engine by name. A quirk belongs in the engine's profile. */
export function checkEngineIds(workspace: string, ids: readonly string[]): string[] {
  return readPackages(workspace)
    .filter(({ name }) => !exempt.has(name))
    .flatMap(parseSource)
    .flatMap((file) => {
      const faults = [...wordsInStrings(file), ...importedNames(file)]
        .filter(([, word]) => ids.includes(word))
        .map(([node, id]) => `${file.place(node)}: names the engine ${id}`);
      return [...new Set(faults)];
    });
}

function* wordsInStrings({ program }: SourceFile): Generator<[Node, string]> {
  for (const node of nodesIn(program, isHelpExamples)) {
    const text = node.type === "TemplateElement" ? node.value.raw : node.type === "Literal" && node.raw;
    for (const word of (text || "").replace(cssDeclaration, "").match(/\w+/g) ?? []) yield [node, word];
  }
}

function isHelpExamples(node: Node): boolean {
  return node.type === "Property" && node.key.type === "Identifier" && node.key.name === "examples";
}

function* importedNames({ program }: SourceFile): Generator<[Node, string]> {
  for (const { node, specifier } of importsIn(program)) {
    if (packageOf(specifier) !== profiles) continue;
    // Once the whole module is in hand, any name in the file may be taken from it.
    const whole =
      !("specifiers" in node) || node.specifiers.some(({ type }) => type === "ImportNamespaceSpecifier");
    for (const name of nodesIn(whole ? program : node))
      if (name.type === "Identifier") yield [name, name.name];
  }
}
