import { checkApprove, RollcallError } from "@rollcall/acp-client";
import {
  findNodeAtLocation,
  getNodePath,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { explain } from "./explain.js";
import { formatPath } from "./key-path.js";
import { configSchema } from "./schema.js";
import type { Config, Fault } from "./types.js";

export interface ParsedConfig {
  config: Config;
  /** The error for a fault in this file, with its line. */
  errorAt(this: void, fault: Fault): RollcallError;
}

const syntaxMends: Readonly<Record<string, string>> = {
  InvalidEscapeCharacter: "Double each backslash in a path, or use forward slashes.",
  InvalidUnicode: "Double each backslash in a path, or use forward slashes.",
  InvalidSymbol: "Put keys and text in straight double quotes, and save the file as UTF-8.",
  CommaExpected: "Add a comma before this.",
  EndOfFileExpected: "The whole file is one { … } object: check the braces.",
};

/** Reads the text of a config file. Throws `invalid-config` for the first fault in it. */
export function parseConfig(text: string, file: string): ParsedConfig {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });

  const errorOn = (offset: number, problem: string, hint: string) => {
    const line = text.slice(0, offset).split(/\r\n?|\n/).length;
    return new RollcallError("invalid-config", `${file}:${line}: ${problem}`, { hint });
  };
  const errorAt = ({ path, problem, mend }: Fault) => {
    const steps = path.filter((key) => typeof key !== "symbol");
    const node = tree && findNodeAtLocation(tree, steps);
    return errorOn(node?.offset ?? 0, `${formatPath(path) || "the config"} ${problem}`, mend);
  };

  if (errors[0]) {
    const code = printParseErrorCode(errors[0].error);
    const words = code.replace(/\B[A-Z]/g, " $&").toLowerCase();
    const mend = syntaxMends[code] ?? "Check the quotes, commas and brackets up to this line.";
    throw errorOn(errors[0].offset, `not valid JSON (${words})`, mend);
  }
  if (!tree) return { config: {}, errorAt };

  const repeated = repeatedKey(tree);
  if (repeated) {
    const key = formatPath(getNodePath(repeated));
    throw errorOn(repeated.offset, `${key} is given twice`, "Merge the two, or remove one.");
  }

  const { data: config = {}, error } = configSchema.safeParse(getNodeValue(tree), { reportInput: true });
  const [fault] = error ? explain(error.issues, configSchema) : ruleFaults(config);
  if (fault) throw errorAt(fault);
  return { config, errorAt };
}

/** JSON lets the later of two equal keys win, which would silently lose a pasted block. */
function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const nested = repeatedKey(child);
    if (nested) return nested;
  }
  return undefined;
}

function ruleFaults({ defaults }: Config): Fault[] {
  try {
    if (defaults?.approve) checkApprove(defaults.approve);
    return [];
  } catch (error) {
    if (!(error instanceof RollcallError)) throw error;
    const mend = error.hint ?? "Write each rule as KIND or KIND:PATTERN, such as edit:src/**.";
    return [{ path: ["defaults", "approve"], problem: `has a bad rule: ${error.message}`, mend }];
  }
}
