import { appendFile, lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { maskJson } from "@rollcall/acp-transport/internal";
import { type EngineReport, renderHtml } from "@rollcall/acp-verify";
import { masker } from "../output/secret.js";

/** Finds out now, and not after minutes of checks, whether the page can be written. An earlier page stays till then. */
export async function preparePage(
  file: string,
): Promise<(reports: readonly EngineReport[]) => Promise<void>> {
  const fail = (code: string) => (cause: Error) => {
    throw new RollcallError(code, `Cannot write the page to ${file}: ${cause.message}`, { cause });
  };
  await tryOut(file).catch(fail("usage"));
  return (reports) => writeFile(file, renderHtml(maskJson(reports, masker))).catch(fail("write-failed"));
}

async function tryOut(file: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const existed = await lstat(file).catch(() => undefined);
  await appendFile(file, "");
  if (!existed) await rm(file);
}
