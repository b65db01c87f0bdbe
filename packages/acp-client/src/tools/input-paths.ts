import { fileURLToPath } from "node:url";
import { type Fields, isFields } from "@rollcall/helpers";
import { fileKinds } from "../permissions/rules.js";

// Keys are matched in snake case.
const fileKey = /^(?:(?:file|absolute|notebook|old|new)_?)?path$|^target_file$/;
const pathKey =
  /(?:^|_)(?:\w*path|file|file_?name|dir|directory|directorie|folder|root|uri|cwd|dest|destination|dst)s?$/;

/** What a file holds, or what is searched for, can look like a path and be none. */
const textKey =
  /(?:^|_)(?:contents?|text|str|string|new_source|code|data|body|lines?|patch|diff|pattern|query|queries|regexp?|search|find|replace|replacement|old|new|description|explanation|instruction|reason|command|cmd|variant|mode|type)$/;
const leavesWorkspace = /^(?:[/\\]|~[/\\]|[a-z]:[/\\]|file:\/\/)|(?:^|[/\\])\.\.(?:[/\\]|$)/i;

const deepestKey = 6;

/**
 * The paths in a tool's input. Tools name their keys freely, so for a tool that works on files, a value also counts
 * when its key sounds like a path, or when it could lead out of the workspace.
 */
export function pathsIn(input: Fields, kind: string, toolName = ""): string[] {
  const onFiles = fileKinds.includes(kind);

  function isPath(key: string, text: string): boolean {
    if (fileKey.test(key)) return true;
    if (!onFiles || text.includes("\n") || /^(?!file:)\w{2,}:\/\//.test(text)) return false;
    if (pathKey.test(key)) return true;
    if (textKey.test(key) && !(key === "pattern" && /glob|find/i.test(toolName))) return false;
    return (
      leavesWorkspace.test(text) ||
      (kind === "move" && /(?:^|_)(?:source|src|from|to|target|name)s?$/.test(key))
    );
  }

  function find(key: string, value: unknown, depth: number): string[] {
    if (typeof value === "string") return value && isPath(key, value) ? [fromUrl(value)] : [];
    if (depth > (onFiles ? deepestKey : 0)) return [];
    if (Array.isArray(value)) return value.flatMap((item) => find(key, item, depth + 1));
    if (!isFields(value)) return [];
    return Object.entries(value).flatMap(([name, item]) => find(snakeCase(name), item, depth + 1));
  }

  return find("", input, 0);
}

function snakeCase(key: string): string {
  return key.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
}

function fromUrl(path: string): string {
  try {
    return path.startsWith("file://") ? fileURLToPath(path) : path;
  } catch {
    return path.slice("file:".length);
  }
}
