// Reads the rows of a batch from folders, files and objects.
import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isFields, namesStdin, readUserFile } from "@rollcall/helpers";
import { createScanner, type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import { invalidOption } from "../spec.js";
import type { BatchRow } from "./types.js";

export interface SourceRow {
  row: BatchRow;
  where: string;
  /** The folder that its relative paths start from. */
  base: string;
  /** For a row without an `id`. */
  name?: string;
}

/** A string is a repository's folder or a file of rows. */
export async function readRows(sources: readonly (string | BatchRow)[]): Promise<SourceRow[]> {
  const lists: SourceRow[][] = [];
  for (const [index, source] of sources.entries()) {
    if (typeof source !== "string") lists.push([toRow(source, `Row ${index + 1}`, resolve("."))]);
    else if (!isFolder(source)) lists.push(await readFile(source));
    else lists.push([{ ...toRow({ cwd: source }, source, resolve(".")), name: basename(resolve(source)) }]);
  }
  return lists.flat();
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function toRow(row: unknown, where: string, base: string): SourceRow {
  if (isFields(row)) return { row, where, base };
  const hint = 'Write it like {"cwd": "repos/api", "prompt": "Fix the tests"}.';
  throw invalidOption(`${where}: a row must be an object`, hint);
}

async function readFile(file: string): Promise<SourceRow[]> {
  const text = await readUserFile(file, "invalid-option");
  if (text === undefined) throw invalidOption(`There is no file or folder ${file}`);
  const isPipe = namesStdin(file) || !statSync(file).isFile();
  const base = resolve(isPipe ? "." : dirname(file));
  const rows = parseRows(text, file).map(({ value, line }) => toRow(value, `${file}:${line}`, base));
  if (rows.length === 0) throw invalidOption(`${file} has no tasks`);
  return rows;
}

const deepest = 64;

/** The values of a JSON array or of JSON lines, each with the line on which it starts. */
export function parseRows(text: string, file: string): { value: unknown; line: number }[] {
  const rows: { value: unknown; line: number }[] = [];
  const open: { value: object; key: string; line: number }[] = [];
  const hint = "A file of tasks is a JSON array, or has one JSON object on each line.";
  const refuse = (line: number, problem: string) => invalidOption(`${file}:${line + 1}: ${problem}`, hint);
  const scanner = createScanner(text, true);
  scanner.scan();
  const isArray = text[scanner.getTokenOffset()] === "[";

  function add(value: unknown, line: number): void {
    const parent = open.at(-1);
    if (!parent) return;
    if (open.length === 1) rows.push({ value, line: line + 1 });
    else if (Array.isArray(parent.value)) parent.value.push(value);
    else Object.defineProperty(parent.value, parent.key, { value, enumerable: true, writable: true });
  }
  function begin(value: object, line: number): void {
    if (open.length > deepest) throw refuse(line, "the row is nested too deeply");
    add(value, line);
    open.push({ value, key: "", line });
  }
  function onError(code: ParseErrorCode, line: number): void {
    const name = printParseErrorCode(code);
    if (name === "CommaExpected" && !isArray && open.length === 1) return;
    const problem = name.replace(/\B[A-Z]/g, " $&").toLowerCase();
    // The parser may notice only in the next row that one was not closed.
    throw refuse((isArray ? undefined : open[1]?.line) ?? line, `this is not JSON: ${problem}`);
  }

  visit(
    // Put in brackets, JSON lines are an array that lacks its commas.
    isArray ? text : `[${text}\n]`,
    {
      onObjectBegin: (_offset, _length, line) => begin({}, line),
      onArrayBegin: (_offset, _length, line) => begin([], line),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onLiteralValue: (value, _offset, _length, line) => add(value, line),
      onObjectProperty(key, _offset, _length, line) {
        const parent = open.at(-1) as (typeof open)[number];
        if (Object.hasOwn(parent.value, key)) throw refuse(line, `${JSON.stringify(key)} is given twice`);
        parent.key = key;
      },
      onError: (code, _offset, _length, line) => onError(code, line),
    },
    { allowTrailingComma: true },
  );
  return rows;
}
