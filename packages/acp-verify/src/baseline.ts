import { mkdir, realpath } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { RollcallError } from "@rollcall/acp-client";
import { decodeUserText, readUserFile } from "@rollcall/helpers";
import { execa } from "execa";
import { applyEdits, type JSONPath, modify, parse } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod/mini";
import { reasonOf } from "./checks/check.js";
import { type CheckStatus, status } from "./report.js";
import { parseWithSchema } from "./stored/jsonc.js";

/** An engine is held once for each version of the protocol. */
export interface BaselineKey {
  engine: string;
  protocolVersion: number;
}

export interface BaselineEntry extends BaselineKey {
  version?: string;
  advertised: string[];
  checks: Record<string, CheckStatus>;
}

/** The record that a loss was seen and accepted, which tells it from a rewrite of the file. */
export interface AcceptedLoss extends BaselineKey {
  /** `works:CHECK`, `advertises:CAPABILITY`, or `engine` for the whole entry. */
  lost: string;
  /** The last version on record as having it. */
  lastVersion?: string;
  reason: string;
}

export interface Baseline {
  entries: BaselineEntry[];
  acceptedLosses: AcceptedLoss[];
}

export function sameKey(left: BaselineKey, right: BaselineKey): boolean {
  return left.engine === right.engine && left.protocolVersion === right.protocolVersion;
}

export interface ReadBaselineOptions {
  /** Read the file as it was in this git commit. */
  ref?: string;
}

/** Nothing if there is no such file. Rejects with `invalid-baseline`, `baseline-too-new` or `invalid-ref`. */
export async function readBaseline(
  file: string,
  { ref }: ReadBaselineOptions = {},
): Promise<Baseline | undefined> {
  const text = await (ref === undefined ? readUserFile(file, "invalid-baseline") : textAtCommit(file, ref));
  return text === undefined ? undefined : parseBaseline(text, ref === undefined ? file : `${ref}:${file}`);
}

/** Writes atomically. A file that `readBaseline` would refuse is refused here too, and left as it is. */
export async function writeBaseline(file: string, baseline: Baseline): Promise<void> {
  const earlier = await readUserFile(file, "invalid-baseline");
  if (earlier !== undefined) parseBaseline(earlier, file);
  const text = formatBaseline(baseline, earlier);
  parseBaseline(text, `The new ${file}`);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, text);
  } catch (cause) {
    throw new RollcallError("write-failed", `Cannot write ${file}: ${reasonOf(cause)}`, { cause });
  }
}

/** A file's text in a commit of its repository, or nothing if the commit has no such file. */
async function textAtCommit(file: string, ref: string): Promise<string | undefined> {
  // git stores a link as its target's name, so it is the target that is looked up.
  const path = await realpath(file).catch(() => resolve(file));

  async function git(...args: string[]): Promise<Buffer> {
    const options = {
      cwd: dirname(path),
      reject: false,
      stripFinalNewline: false,
      encoding: "buffer",
    } as const;
    const { failed, stdout, stderr, originalMessage } = await execa("git", args, options);
    if (!failed) return Buffer.from(stdout);
    throw new RollcallError(
      "invalid-ref",
      `Cannot read ${file} at "${ref}": ${
        Buffer.from(stderr ?? [])
          .toString()
          .trim() || originalMessage
      }`,
      {
        hint: "It needs git, a repository that holds the file, and a commit of it. In a shallow clone, fetch that commit first.",
      },
    );
  }

  const commit = (await git("rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`))
    .toString()
    .trim();
  const listed = await git("--literal-pathspecs", "ls-tree", commit, "--", basename(path));
  if (listed.length === 0) return undefined;
  const bytes = await git("cat-file", "blob", `${commit}:./${basename(path)}`);
  return decodeUserText(bytes, `${ref}:${file}`, "invalid-baseline");
}

const format = 1;

const entry = z.strictObject({
  version: z.optional(z.string()),
  advertised: z.array(z.string()),
  checks: z.record(z.string(), status),
});

const acceptedLoss = z.strictObject({
  engine: z.string(),
  protocolVersion: z.int(),
  lost: z.string(),
  lastVersion: z.optional(z.string()),
  reason: z.string(),
});

// Strict, because a misspelt key would hold nothing and say nothing.
const stored = z.strictObject({
  format: z.literal(format),
  protocols: z.record(z.string().check(z.regex(/^v[1-9]\d{0,3}$/)), z.record(z.string(), entry)),
  acceptedLosses: z.array(acceptedLoss),
});

/** `name` says in an error where the text came from. */
export function parseBaseline(text: string, name: string): Baseline {
  const hint = "Mend it, or restore it from version control. It has not been changed.";
  const source = { name, text, code: "invalid-baseline", hint };
  const found = parseWithSchema(source, z.object({ format: z.int() })).format;
  if (found > format) {
    const message = `${name} is in format ${found}, and this version of Rollcall reads format ${format}`;
    throw new RollcallError("baseline-too-new", message, {
      hint: "Upgrade Rollcall. The file has not been changed.",
    });
  }
  const { protocols, acceptedLosses } = parseWithSchema(source, stored);
  const entries = Object.entries(protocols).flatMap(([protocol, engines]) =>
    Object.entries(engines).map(([engine, held]) => ({
      engine,
      protocolVersion: Number(protocol.slice(1)),
      ...held,
    })),
  );
  return { entries, acceptedLosses };
}

/** One fact a line, sorted by name. With `earlier`, the text that it replaces, only what differs is edited. */
export function formatBaseline({ entries, acceptedLosses }: Baseline, earlier?: string): string {
  const enginesOver = (protocol: number) =>
    sorted(
      entries
        .filter((held) => held.protocolVersion === protocol)
        .map((held) => [held.engine, toStored(held)]),
    );
  const versions = [...new Set(entries.map((held) => held.protocolVersion))];
  const protocols = sorted(versions.map((protocol) => [`v${protocol}`, enginesOver(protocol)]));
  const value = { format, protocols, acceptedLosses };
  return earlier === undefined ? `${JSON.stringify(value, undefined, 2)}\n` : amend(earlier, value);
}

function toStored({ version, advertised, checks }: BaselineEntry): z.infer<typeof entry> {
  return { version, advertised: advertised.toSorted(), checks: sorted(Object.entries(checks)) };
}

/** By code unit, so that no locale moves a line. */
function sorted<Value>(pairs: readonly (readonly [string, Value])[]): Record<string, Value> {
  return Object.fromEntries(pairs.toSorted(([left], [right]) => (left < right ? -1 : 1)));
}

const formattingOptions = { insertSpaces: true, tabSize: 2 };

/** Makes JSON text hold `value` by editing only what differs, so that its comments and line ends stay. */
function amend(text: string, value: unknown): string {
  let amended = text;

  function visit(path: JSONPath, before: unknown, after: unknown, follows?: string | number) {
    if (isDeepStrictEqual(before, after)) return;
    const [was, is] = [membersOf(before), membersOf(after)];
    // A list that shrinks is written anew, since its comments would end up beside the wrong items.
    if (was && is && is.size >= (Array.isArray(after) ? was.size : 1)) {
      // Additions come first, so that no object is emptied on the way.
      const keys = [...new Set([...is.keys(), ...was.keys()])];
      for (const [index, key] of keys.entries())
        visit([...path, key], was.get(key), is.get(key), keys[index - 1]);
    } else {
      const getInsertionIndex = (keys: string[]) => keys.findIndex((key) => key === follows) + 1;
      amended = applyEdits(amended, modify(amended, path, after, { formattingOptions, getInsertionIndex }));
    }
  }

  visit([], parse(text), JSON.parse(JSON.stringify(value)));
  return amended;
}

function membersOf(value: unknown): Map<string | number, unknown> | undefined {
  if (Array.isArray(value)) return new Map(value.entries());
  return typeof value === "object" && value !== null ? new Map(Object.entries(value)) : undefined;
}
