import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Confinement } from "@rollcall/acp-client";
import { realPath } from "@rollcall/acp-client/internal";
import { RollcallError } from "@rollcall/helpers";
import { hiddenBy, isInAny, isWritable, protectedBy } from "./access.js";
import type { FromSupervisor, Plan } from "./messages.js";
import { hostEntry, parentProxy } from "./plan/hosts.js";

type Listeners = NonNullable<Parameters<Confinement["start"]>[0]>;

const refusals =
  /read-only file ?system|EROFS|operation not permitted|EPERM|no such file|ENOENT|cannot find module/gi;
const pathInText =
  /(?<=['"`‘])[^\n'"`‘’]+(?=['"`’])|[^\s'"`‘’(:]*\/[^\s'"`‘’:),]*|[^\s:'"`’]+(?=: (?:read-only|operation))/gi;
/** How far from the words of an error its path is looked for, and how many errors of one chunk are looked at. */
const reach = 300;
const mostErrors = 20;
const mostPaths = 20;

/** The agent chose the path, and the user may paste it into a shell. */
function quoted(path: string): string {
  const printable = path.replace(/\p{Cc}/gu, "?");
  return /^[\w./@+-]+$/.test(printable) ? printable : `'${printable.replaceAll("'", `'\\''`)}'`;
}

/** Tells the user what the sandbox did, and which flag changes that. */
export class Notices {
  /** Why the sandbox stopped itself. */
  failure: RollcallError | undefined;
  readonly #plan: Plan;
  readonly #quietHosts: readonly string[];
  readonly #listeners: Listeners;
  readonly #moved = new Map<string, number>();
  readonly #advised = new Set<string>();

  constructor(plan: Plan, quietHosts: readonly string[], listeners: Listeners) {
    this.#plan = plan;
    this.#quietHosts = quietHosts;
    this.#listeners = listeners;
  }

  checkProxy(): void {
    const { unusable } = parentProxy(process.env);
    if (!unusable) return;
    this.#warn(
      `The sandbox cannot use the proxy in ${unusable}, and connects directly. It takes only an HTTP or HTTPS proxy.`,
    );
  }

  fromSupervisor(message: FromSupervisor): void {
    if (message.type === "blocked") this.#noteHost(message.host, message.port);
    if (message.type === "moved") this.#noteMove(message);
    if (message.type !== "lapsed") return;
    const text = message.message.replace(/\p{Cc}/gu, "?");
    this.failure = new RollcallError("sandbox-unavailable", text, { hint: message.hint });
    if (this.#listeners.onFailure) this.#listeners.onFailure(this.failure);
    else this.#warn(`${text}. ${message.hint}`);
  }

  /**
   * The system tells only the program that it refuses, so this looks for such errors in what programs print. An
   * agent's output counts too, since it reports its commands' output. The plan then says whether the sandbox was the cause.
   * `tail` is the end of what was read before.
   */
  readOutput(output: string, cwd: string, tail = ""): void {
    if (this.#advised.size > mostPaths || (tail + output).search(refusals) < 0) return;
    const [text, readBefore] = [unescaped(tail + output), unescaped(tail).length];
    for (const { 0: words, index } of Array.from(text.matchAll(refusals)).slice(0, mostErrors)) {
      const before = text.slice(Math.max(0, index - reach), index + words.length);
      const after = /^.*/.exec(text.slice(index + words.length, index + reach))?.[0] ?? "";
      const line = before.slice(before.lastIndexOf("\n") + 1) + after;
      if (/permitted|EPERM/i.test(words) && isAboutSocket(line, before)) this.#noteSocket();
      else {
        // What comes before an error in the tail has been looked at, and may have lost its start since.
        const isNew = index + words.length > readBefore;
        const path =
          pathsIn(after).find((each) => each.includes("/")) ??
          (isNew ? (pathsIn(before).at(-1) ?? pathsIn(after)[0]) : undefined);
        // Node reports a missing folder if it cannot make one.
        const isMkdir = process.platform === "linux" && /^ENOENT.*, mkdir /.test(words + after);
        if (path !== undefined) this.#notePath(realPath(resolve(cwd, path)), isMkdir ? "EROFS" : words);
      }
    }
  }

  #notePath(path: string, words: string): void {
    const plan = this.#plan;
    const around = hiddenBy(plan, path);
    if (/no such|ENOENT|cannot find/i.test(words)) {
      if (around === undefined || !plan.scratch.includes(around) || !existsSync(path)) return;
      const text = `The sandbox has its own ${around}, without ${quoted(path)}. To allow it, add --allow-read ${quoted(path)}`;
      this.#advise(path, text);
      return;
    }
    const isRefusal = /read-only|EROFS/i.test(words) === (process.platform === "linux");
    if (
      !isRefusal ||
      around !== undefined ||
      isWritable(plan, path) ||
      isInAny(path, ["/dev", "/proc", "/sys"])
    )
      return;
    // An engine that saves its own settings does without them, and nobody should be told to open those, or git's.
    if (isInAny(path, plan.protection.toolFolders)) return;
    if (isInAny(path, plan.gitFolders) && /\/(hooks\/[^/]*|config(\.lock)?)$/.test(path)) return;
    let folder = protectedBy(plan.protection, path) ?? path;
    while (!existsSync(folder)) folder = dirname(folder);
    const flag = `--allow-write ${isInAny(path, plan.gitFolders) ? ".git" : quoted(folder)}`;
    this.#advise(flag, `The sandbox blocked a write to ${quoted(path)}. To allow it, add ${flag}`);
  }

  #noteSocket(): void {
    if (this.#plan.allowSockets) return;
    this.#advise(
      "sockets",
      "The sandbox blocked a Unix socket. To let programs make their own, add --allow-sockets",
    );
  }

  #noteHost(host: string, port: number): void {
    if (this.#quietHosts.includes(host)) return;
    const entry = hostEntry(host, port);
    if (entry)
      this.#warn(`The sandbox blocked a connection to ${entry}. To allow it, add --allow-host ${entry}`);
    else this.#warn("The sandbox blocked a connection to a host with a malformed name.");
  }

  #noteMove({ path, to, kept, earlier }: Extract<FromSupervisor, { type: "moved" }>): void {
    const count = (this.#moved.get(path) ?? 0) + 1;
    this.#moved.set(path, count);
    if (count === 2 && !earlier)
      this.#warn(`${quoted(path)} appeared again. Each version is kept in ${quoted(kept)}`);
    if (count > 1 && !earlier) return;
    const lead = `${quoted(path)} is protected, and ${earlier ? "was replaced" : "appeared"} while the sandbox ran, so it was moved away.`;
    const before = earlier ? ` The version from before is at ${quoted(earlier)}.` : "";
    this.#warn(
      `${lead}${before} If it is yours, or you have read it, get it back after the run with: mv ${quoted(to)} ${quoted(path)}`,
    );
  }

  #advise(key: string, text: string): void {
    if (!this.#advised.has(key)) this.#warn(text);
    this.#advised.add(key);
  }

  #warn(text: string): void {
    this.#listeners.onNotice?.({ level: "warning", text });
  }
}

/** An agent reports its commands' output as JSON, sometimes twice over. */
function unescaped(text: string): string {
  return text.replace(/\\{1,4}n/g, "\n").replace(/\\{1,4}"/g, '"');
}

function pathsIn(text: string): string[] {
  return text.match(pathInText) ?? [];
}

/** Python names the call only in the lines above its error. */
function isAboutSocket(line: string, before: string): boolean {
  if (/\b(listen|connect|bind) EPERM|socket|\.sock\b/i.test(line)) return !/\bping\b|\braw\b/i.test(line);
  return /\[Errno 1\][^/]*$/.test(line) && /socket/i.test(before);
}
