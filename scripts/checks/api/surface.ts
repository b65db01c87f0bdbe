import type { Node } from "oxc-parser";
import { nodesIn } from "../source/syntax.js";
import { type Declarations, type Reference, readDeclarations, referenceTo } from "./declarations.js";

/** Where a name is really declared. */
type Origin = Reference;

/**
 * The declarations that an entry point exports, then those that their types mention, which are as much
 * a promise. Sorted by name and without comments, so that moving code or rewording it changes nothing.
 */
export function surfaceOf(entry: string): string {
  const files = new Map<string, Declarations>();
  const read = (file: string) =>
    files.get(file) ?? (files.set(file, readDeclarations(file)).get(file) as Declarations);

  function follow(reference: Reference): Origin {
    if (reference.external) return reference;
    const target = read(reference.from).exported.get(reference.name) ?? reference.name;
    return typeof target === "string" ? (lookUp(reference.from, target) ?? reference) : follow(target);
  }

  function lookUp(file: string, name: string): Origin | undefined {
    const { declared, imported } = read(file);
    if (declared.has(name)) return { from: file, name, external: false };
    const reference = imported.get(name);
    return reference && follow(reference);
  }

  const nodesOf = ({ from, name, external }: Origin) =>
    external ? [] : (read(from).declared.get(name) ?? []);
  const keyOf = ({ from, name }: Origin) => `${name} ${from}`;
  const exported = [...read(entry).exported.keys()]
    .sort(byName)
    .map((name) => ({ name, origin: follow({ from: entry, name, external: false }) }));

  const reached = new Map(exported.map(({ origin }) => [keyOf(origin), origin]));
  const exportedCount = reached.size;
  for (const origin of reached.values()) {
    for (const mention of nodesOf(origin).flatMap((node) => mentionsIn(origin.from, node))) {
      const other = typeof mention === "string" ? lookUp(origin.from, mention) : follow(mention);
      if (other && !reached.has(keyOf(other))) reached.set(keyOf(other), other);
    }
  }

  const print = (origin: Origin, prefix = "") =>
    nodesOf(origin)
      .map(
        (node) =>
          prefix +
          read(origin.from)
            .print(node)
            .replace(/^declare /, ""),
      )
      .join("\n");
  const printExport = ({ name, origin }: (typeof exported)[number]) => {
    const list = `export { ${origin.name === name ? name : `${origin.name} as ${name}`} }`;
    if (origin.external) return `${list} from "${origin.from}";`;
    return origin.name === name ? print(origin, "export ") : `${print(origin)}\n${list};`;
  };
  const mentioned = [...reached.values()].slice(exportedCount).sort((a, b) => byName(keyOf(a), keyOf(b)));
  const own = mentioned.filter(({ external }) => !external).map((origin) => print(origin));
  return [
    importLines(mentioned.filter(({ external }) => external)),
    ...exported.map(printExport),
    ...(own.length > 0 ? ["// Not exported, but part of the types above.", ...own] : []),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function byName(a: string, b: string): number {
  return a.localeCompare(b, "en");
}

function importLines(origins: readonly Origin[]): string {
  const modules = [...new Set(origins.map(({ from }) => from))].sort(byName);
  const lines = modules.map((module) => {
    const names = origins.filter(({ from }) => from === module).map(({ name }) => name);
    return names.includes("*")
      ? `import "${module}";`
      : `import type { ${names.join(", ")} } from "${module}";`;
  });
  return lines.join("\n");
}

function mentionsIn(file: string, declaration: Node): (string | Reference)[] {
  const firstName = (name: unknown) =>
    [...nodesIn(name)].find((node) => node.type === "Identifier")?.name ?? [];
  return [...nodesIn(declaration)].flatMap((node): string | Reference | never[] => {
    if (node.type === "TSImportType")
      return referenceTo(file, node.source.value, String(firstName(node.qualifier)));
    if (node.type === "TSTypeReference") return firstName(node.typeName);
    if (node.type === "TSTypeQuery") return firstName(node.exprName);
    if (node.type === "TSInterfaceHeritage" || node.type === "TSClassImplements")
      return firstName(node.expression);
    return node.type === "ClassDeclaration" ? firstName(node.superClass) : [];
  });
}
