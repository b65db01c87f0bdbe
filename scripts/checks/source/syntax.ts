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

/** Parses a package's source. */
export function parseSource({ dir, folder }: Package): SourceFile[] {
  return filesUnder(join(dir, "src"), /\.ts$/).map((file) => {
    const path = join(dir, "src", file);
    const text = readFileSync(path, "utf8");
    const { program, errors } = parseSync(path, text);
    if (errors[0]) throw new Error(`${path}: ${errors[0].message}`);
    const place = ({ start }: Node) => `${folder}/src/${file}:${text.slice(0, start).split("\n").length}`;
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
}

export function importsIn(program: Program): Import[] {
  return [...nodesIn(program)].flatMap((node) => {
    if (!("source" in node) || node.source?.type !== "Literal") return [];
    return { node, specifier: String(node.source.value) };
  });
}
