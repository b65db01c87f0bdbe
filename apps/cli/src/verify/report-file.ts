import { appendFile, lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { EngineReport } from "@rollcall/acp-verify";
import { maskJson } from "@rollcall/helpers";
import { masker } from "../output/secret.js";

type Reports = readonly EngineReport[];

/** Finds out now, and not after minutes of checks, whether the file can be written. An earlier one stays till then. */
export async function prepareReportFile(
  what: string,
  file: string | undefined,
  render: (reports: Reports) => string,
): Promise<(reports: Reports) => Promise<void>> {
  if (file === undefined) return async () => {};
  const fail = (code: string) => (cause: Error) => {
    throw new RollcallError(code, `Cannot write ${what} to ${file}: ${cause.message}`, { cause });
  };
  await tryOut(file).catch(fail("usage"));
  return (reports) => writeFile(file, render(maskJson(reports, masker))).catch(fail("write-failed"));
}

async function tryOut(file: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const existed = await lstat(file).catch(() => undefined);
  await appendFile(file, "");
  if (!existed) await rm(file);
}
