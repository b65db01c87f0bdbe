import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { anchorPaths } from "./anchor.js";
import type { ParsedConfig } from "./parse.js";

/** Resolves with nothing when a file that is not `required` does not exist. */
export async function readConfig(file: string, required: boolean): Promise<ParsedConfig | undefined> {
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    if (!required && (error.code === "ENOENT" || error.code === "ENOTDIR")) return undefined;
    const reason = error.code === "ENOENT" ? "there is no such file" : error.message;
    throw new RollcallError("invalid-config", `Cannot read the config ${file}: ${reason}`, { cause: error });
  });
  if (!bytes) return undefined;

  // Whoever has no config does not pay for the parser and the schema.
  const { parseConfig } = await import("./parse.js");
  const { config, errorAt } = parseConfig(new TextDecoder().decode(bytes), file);
  return { config: anchorPaths(config, dirname(file)), errorAt };
}
