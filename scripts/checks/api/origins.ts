import type { Node } from "oxc-parser";
import { nodesIn } from "../source/syntax.js";
import { type Declarations, type Reference, readDeclarations, referenceTo } from "./declarations.js";

/** Follows names through a package's declaration files, to where they are declared. */
export class Origins {
  readonly #files = new Map<string, Declarations>();

  exportsOf(entry: string): Map<string, Reference> {
    const names = [...this.#read(entry).exported.keys()];
    return new Map(names.map((name) => [name, this.#follow({ from: entry, name, external: false })]));
  }

  /** The origins of the types that a declaration names. */
  mentionedBy(origin: Reference): Reference[] {
    return [...nodesIn(this.#nodesOf(origin))].flatMap((node) => {
      const name = nameUsedBy(node);
      if (name === undefined) return [];
      if (node.type === "TSImportType")
        return this.#follow(referenceTo(origin.from, node.source.value, name));
      return this.#lookUp(origin.from, name) ?? [];
    });
  }

  /** A declaration's text, or that of each overload. */
  print(origin: Reference): string[] {
    return this.#nodesOf(origin).map((node) =>
      this.#read(origin.from)
        .print(node)
        .replace(/^declare /, ""),
    );
  }

  #nodesOf({ from, name, external }: Reference): Node[] {
    return external ? [] : (this.#read(from).declared.get(name) ?? []);
  }

  #follow(reference: Reference): Reference {
    if (reference.external) return reference;
    const target = this.#read(reference.from).exported.get(reference.name) ?? reference.name;
    if (typeof target !== "string") return this.#follow(target);
    return this.#lookUp(reference.from, target) ?? reference;
  }

  /** Nothing for a global or a type parameter. */
  #lookUp(file: string, name: string): Reference | undefined {
    const { declared, imported } = this.#read(file);
    if (declared.has(name)) return { from: file, name, external: false };
    const reference = imported.get(name);
    return reference && this.#follow(reference);
  }

  #read(file: string): Declarations {
    const declarations = this.#files.get(file) ?? readDeclarations(file);
    this.#files.set(file, declarations);
    return declarations;
  }
}

const fieldWithName: Partial<Record<Node["type"], string>> = {
  TSImportType: "qualifier",
  TSTypeReference: "typeName",
  TSTypeQuery: "exprName",
  TSInterfaceHeritage: "expression",
  TSClassImplements: "expression",
  ClassDeclaration: "superClass",
};

/** Of a dotted name, the first part. */
function nameUsedBy(node: Node): string | undefined {
  const field = fieldWithName[node.type];
  const parts = field ? [...nodesIn(Reflect.get(node, field))] : [];
  return parts.find((part) => part.type === "Identifier")?.name;
}
