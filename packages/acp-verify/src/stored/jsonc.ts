import { RollcallError } from "@rollcall/acp-client";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { en } from "zod/locales";
import type * as z from "zod/mini";

/** A file's text, and how to complain about it. */
export interface Source {
  name: string;
  text: string;
  code: string;
  hint: string;
}

/** Reads JSON with comments and trailing commas. A fault is thrown with its line. */
export function parseJsonc<Value>({ name, text, code, hint }: Source, schema: z.ZodMiniType<Value>): Value {
  const faultAt = (offset: number, problem: string) => {
    const line = text.slice(0, offset).split(/\r\n?|\n/).length;
    return new RollcallError(code, `${name}:${line}: ${problem}`, { hint });
  };
  if (!text.trim()) throw faultAt(0, "the file is empty");
  if (text.includes("\0")) throw faultAt(0, "the file is not saved as UTF-8");

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw faultAt(errors[0].offset, `not valid JSON (${printParseErrorCode(errors[0].error)})`);
  const repeated = tree && repeatedKey(tree);
  if (repeated) throw faultAt(repeated.offset, `"${repeated.value}" is given twice`);

  const parsed = schema.safeParse(tree && getNodeValue(tree), { error: en().localeError });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = issue?.path.filter((key) => typeof key !== "symbol") ?? [];
  const node = tree && (findNodeAtLocation(tree, path) ?? findNodeAtLocation(tree, path.slice(0, -1)));
  throw faultAt(node?.offset ?? 0, `${path.join(".") || "the file"}: ${issue?.message}`);
}

/** A careless merge leaves these, and JSON would let the later one win in silence. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of children) {
    const key = type === "object" ? child.children?.[0] : undefined;
    const found = key && seen.has(key.value) ? key : repeatedKey(child);
    if (found) return found;
    seen.add(key?.value);
  }
  return undefined;
}
