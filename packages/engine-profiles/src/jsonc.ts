import { RollcallError } from "@rollcall/acp-client";
import { formatPath } from "@rollcall/helpers";
import {
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  modify,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";

/** A file's name and text, with the `code` and the usual `hint` of an error in it. */
export interface JsoncSource {
  name: string;
  text: string;
  code: string;
  hint?: string;
}

export interface Jsonc {
  /** Undefined for a file with nothing but white space and comments. */
  value: unknown;
  /** An error that gives the line of this key, or of its parent if the key is missing. */
  errorAt(this: void, path: readonly PropertyKey[], message: string, hint?: string): RollcallError;
}

const maxDepth = 64;
const options = { allowTrailingComma: true, allowEmptyContent: true };
const syntaxHints: Readonly<Record<string, string>> = {
  InvalidEscapeCharacter: "Double each backslash in a path, or use forward slashes.",
  InvalidUnicode: "Double each backslash in a path, or use forward slashes.",
  InvalidSymbol: "Put keys and text in straight double quotes.",
  CommaExpected: "Add a comma before this.",
  EndOfFileExpected: "The whole file is one value: check the brackets and braces.",
};

/** Reads JSON with comments and trailing commas. Throws for the first fault in it, with its line. */
export function parseJsonc({ name, text, code, hint: usualHint }: JsoncSource): Jsonc {
  function errorOn(offset: number, message: string, hint = usualHint) {
    const line = text.slice(0, offset).split(/\r\n?|\n/).length;
    return new RollcallError(code, `${name}:${line}: ${message}`, { hint });
  }

  checkSyntax(text, errorOn);
  const tree = parseTree(text, [], options);
  return {
    value: tree && getNodeValue(tree),
    errorAt(path, message, hint) {
      const keys = path.filter((key) => typeof key !== "symbol");
      const node = tree && (findNodeAtLocation(tree, keys) ?? findNodeAtLocation(tree, keys.slice(0, -1)));
      return errorOn(node?.offset ?? 0, message, hint);
    },
  };
}

/** Also refuses a repeated key, since JSON lets the later one win and would silently lose a pasted block. */
function checkSyntax(text: string, errorOn: (offset: number, message: string, hint?: string) => Error): void {
  const keysByDepth: Set<string>[] = [];
  const enter = (offset: number) => {
    if (keysByDepth.push(new Set()) > maxDepth) throw errorOn(offset, `nested more than ${maxDepth} deep`);
  };
  const leave = () => void keysByDepth.pop();
  const visitor: Parameters<typeof visit>[1] = {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
    onObjectProperty(key, offset, _length, _line, _column, parentPath) {
      if (!keysByDepth.at(-1)?.has(key)) return void keysByDepth.at(-1)?.add(key);
      const message = `${formatPath([...parentPath(), key])} is given twice`;
      throw errorOn(offset, message, "Merge the two, or remove one.");
    },
    onError(error, offset) {
      const kind = printParseErrorCode(error);
      const hint = syntaxHints[kind] ?? "Check the quotes, commas and brackets up to this line.";
      throw errorOn(offset, `not valid JSON (${kind.replace(/\B[A-Z]/g, " $&").toLowerCase()})`, hint);
    },
  };
  visit(text, visitor, options);
}

/** Adds a key, and keeps the text's comments, indentation and line ends. It goes first, so no comment changes its line. */
export function insertIntoJsonc(text: string, path: readonly string[], value: unknown): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const indent = /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";
  const formattingOptions = { eol, insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const whole = parseTree(text, [], options)
    ? text
    : `${text}${text.endsWith("\n") || !text ? "" : eol}{}${eol}`;
  return applyEdits(
    whole,
    modify(whole, [...path], value, { formattingOptions, getInsertionIndex: () => 0 }),
  );
}
