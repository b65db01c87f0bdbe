import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { type Jsonc, parseJsonc } from "@rollcall/engine-profiles/internal";
import {
  abortError,
  decodeUserText,
  formatPath,
  isLoopback,
  maskUrl,
  messageOf,
  readAtMost,
  readUserFile,
  textAt,
} from "@rollcall/helpers";
import { suggest } from "../config/suggest.js";
import type { EngineEntry } from "../config/types.js";
import type { Schema } from "../plugins/plugin.js";

const code = "invalid-source";
const maxMebibytes = 16;
const timeoutMs = 30_000;

/** A registry or a settings file, parsed. */
export interface Source extends Jsonc {
  name: string;
}

export async function readSource(from: string, signal?: AbortSignal): Promise<Source> {
  const isUrl = /^https?:\/\//i.test(from);
  const name = isUrl ? maskUrl(from) : from;
  const text = isUrl
    ? decodeUserText(await download(from, name, signal), name, code)
    : await readUserFile(from, code);
  if (text === undefined) throw new RollcallError(code, `Cannot read ${name}: there is no such file`);
  return { name, ...parseJsonc({ name, text, code }) };
}

/** The value at `path` as the schema reads it, or an error with the line where it departs from that. */
export function readEntry<Value>(source: Source, path: readonly PropertyKey[], schema: Schema<Value>): Value {
  const result = schema.safeParse(path.reduce<unknown>((value, key) => Object(value)[key], source.value));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const place = [...path, ...(issue?.path ?? [])];
  const expected = textAt(issue, "expected");
  throw source.errorAt(
    place,
    `${formatPath(place)} has the wrong shape${expected ? ` (expected ${expected})` : ""}`,
  );
}

async function download(address: string, name: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const limit = AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]);
  try {
    const response = await fetch(encrypted(address), { signal: limit });
    encrypted(response.url);
    if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
    return await readAtMost(response.body ?? [], maxMebibytes);
  } catch (cause) {
    if (signal?.aborted) throw abortError(signal, `The download of ${name}`);
    const reason = textAt(cause, "cause", "message") || textAt(cause, "cause", "code") || messageOf(cause);
    const hint = "You can also download it yourself, and give the file to --from.";
    throw new RollcallError("unreachable", `Cannot read ${name}: ${reason.replaceAll(address, name)}`, {
      hint,
    });
  }
}

/** What it says will be run as a command, so nobody on the way may change it. */
function encrypted(address: string): URL {
  const url = new URL(address);
  if (url.protocol === "https:" || isLoopback(url)) return url;
  throw new Error("only https:// is read from another machine");
}

/** How a source says to start an agent, and the profile that we have for it, if any. */
export interface FoundAgent {
  entry: Pick<EngineEntry, "label" | "command" | "args" | "env">;
  profile: EngineProfile | undefined;
  /** Set for a program that has to be downloaded first. */
  missing?: RollcallError;
}

export function notListed(source: Source, id: string, listed: readonly string[]): RollcallError {
  const hint = listed.length > 0 ? suggest(id, listed) : "It lists no agent at all.";
  return new RollcallError("unknown-engine", `There is no agent "${id}" in ${source.name}`, { hint });
}
