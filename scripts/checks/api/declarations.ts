import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type ModuleExportName, type Node, parseSync } from "oxc-parser";

/** A name in another module. `from` is a declaration file's path, or a package. */
export interface Reference {
  from: string;
  name: string;
  external: boolean;
}

/** What a `.d.ts` file declares, imports and exports, by name. */
export interface Declarations {
  /** Several for a name that is overloaded. */
  declared: Map<string, Node[]>;
  imported: Map<string, Reference>;
  /** To a local name, or to another module's. */
  exported: Map<string, string | Reference>;
  /** A node's text, without comments. */
  print(node: Node): string;
}

export function referenceTo(file: string, specifier: string, name: string): Reference {
  const external = !specifier.startsWith(".");
  return {
    from: external ? specifier : resolve(dirname(file), specifier.replace(/\.js$/, ".d.ts")),
    name,
    external,
  };
}

export function readDeclarations(file: string): Declarations {
  const text = readFileSync(file, "utf8").replaceAll("\r\n", "\n");
  const { program, comments } = parseSync(file, text);
  const print = ({ start, end }: Node) =>
    comments
      .filter((comment) => comment.start > start && comment.end < end)
      .reduceRight(
        (rest, cut) => rest.slice(0, cut.start).trimEnd() + rest.slice(cut.end),
        text.slice(0, end),
      )
      .slice(start)
      .replace(/^(?: {4})+/gm, (indent) => indent.slice(indent.length / 2));
  const found: Declarations = { declared: new Map(), imported: new Map(), exported: new Map(), print };
  for (const statement of program.body) note(found, file, statement);
  return found;
}

function note(found: Declarations, file: string, node: Node): string[] {
  const nameOf = (name: ModuleExportName) => ("name" in name ? name.name : name.value);
  switch (node.type) {
    case "ImportDeclaration":
      for (const item of node.specifiers) {
        const whole = item.type === "ImportDefaultSpecifier" ? "default" : "*";
        const name = "imported" in item ? nameOf(item.imported) : whole;
        found.imported.set(item.local.name, referenceTo(file, node.source.value, name));
      }
      return [];
    case "ExportNamedDeclaration":
      for (const name of node.declaration ? note(found, file, node.declaration) : [])
        found.exported.set(name, name);
      for (const { local, exported } of node.specifiers) {
        const name = nameOf(local);
        found.exported.set(nameOf(exported), node.source ? referenceTo(file, node.source.value, name) : name);
      }
      return [];
    case "ExportDefaultDeclaration": {
      const { declaration } = node;
      const [name = ""] =
        declaration.type === "Identifier" ? [declaration.name] : note(found, file, declaration);
      found.exported.set("default", name);
      return [];
    }
    case "ExportAllDeclaration": {
      const { from, external } = referenceTo(file, node.source.value, "*");
      if (external || node.exported) throw new Error(`${file}: list each export of ${from} by name`);
      for (const name of readDeclarations(from).exported.keys())
        found.exported.set(name, { from, name, external });
      return [];
    }
    default: {
      const ids =
        node.type === "VariableDeclaration"
          ? node.declarations.map(({ id }) => id)
          : ["id" in node && node.id];
      const names = ids.flatMap((id) => (id && id.type === "Identifier" ? id.name : []));
      for (const name of names) found.declared.set(name, [...(found.declared.get(name) ?? []), node]);
      return names;
    }
  }
}
