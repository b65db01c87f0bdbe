import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Node, type Program, parseSync } from "oxc-parser";
import { filesUnder } from "../../workspace/files.js";
import type { Package } from "../../workspace/packages.js";

export interface SourceFile {
  path: string;
  program: Program;
  /** `FILE:LINE`, from the workspace's root. */
  place(node: Node): string;
}

/** Parses the TypeScript in one folder of a package. */
export function parseFolder({ dir, folder }: Package, name: "src" | "test"): SourceFile[] {
  return filesUnder(join(dir, name), /\.ts$/).map((file) => {
    const path = join(dir, name, file);
    const text = readFileSync(path, "utf8");
    const { program, errors } = parseSync(path, text);
    if (errors[0]) throw new Error(`${path}: ${errors[0].message}`);
    const place = ({ start }: Node) => `${folder}/${name}/${file}:${text.slice(0, start).split("\n").length}`;
    return { path, program, place };
  });
}

/** Every node at or below `value`, less those at or below one that `skip` picks. */
export function* nodesIn(value: unknown, skip?: (node: Node) => boolean): Generator<Node> {
  if (typeof value !== "object" || value === null) return;
  if ("type" in value) {
    if (skip?.(value as Node)) return;
    yield value as Node;
  }
  for (const child of Object.values(value)) yield* nodesIn(child, skip);
}

export interface Import {
  node: Node;
  specifier: string;
  /** Leaves nothing at run time. `import { type A }` does not count: it still loads the module. */
  typeOnly: boolean;
}

export function importsIn(program: Program): Import[] {
  return [...nodesIn(program)].flatMap((node) => {
    if (!("source" in node) || node.source?.type !== "Literal") return [];
    const kind = "importKind" in node ? node.importKind : "exportKind" in node && node.exportKind;
    return {
      node,
      specifier: String(node.source.value),
      typeOnly: kind === "type" || node.type === "TSImportType",
    };
  });
}
