import { RollcallError } from "@rollcall/acp-transport";
import { localFiles } from "../bridges/local-files.js";
import type { SessionFeed, TurnSink } from "../session/feed.js";
import type { ConnectOptions, FileAccess } from "../types/agent.js";
import type { Notice } from "../types/events.js";
import type { Sandbox } from "../types/sandbox.js";

/** An agent chooses the hosts that it asks for, and must not be able to fill a log that way. */
const mostNotices = 50;

interface Sessions {
  readonly all: readonly { feed: SessionFeed }[];
}

/** The sandbox of one agent, as its sessions use it. */
export interface Confined {
  sandbox: Sandbox;
  notices: SandboxNotices;
  /** Resolves if the sandbox stops the agent. */
  failed: Promise<RollcallError>;
}

/** Starts the sandbox that the options ask for. An option that would run the agent outside it is refused. */
export function startSandbox(
  options: ConnectOptions,
  onNotice: (notice: Notice) => void,
  onFailure?: (error: RollcallError) => void,
): Promise<Sandbox> {
  if (!options.confinement) {
    const hint = "Give it to `connectOptions`, or pass `confinement: confine()` from @rollcall/acp-sandbox.";
    throw new RollcallError("invalid-option", "`sandbox` is not an option of `connect`.", { hint });
  }
  if (options.spawn || ("transport" in options && options.transport)) {
    const message =
      "The sandbox cannot confine an agent that is reached through a URL, `transport` or `spawn`.";
    throw new RollcallError("invalid-option", message);
  }
  const commandLine = [options.command, ...(options.args ?? [])];
  return options.confinement.start({ commandLine, onNotice, onFailure });
}

export async function confineSessions(options: ConnectOptions, sessions: Sessions): Promise<Confined> {
  const notices = new SandboxNotices(sessions);
  let fail: ((error: RollcallError) => void) | undefined;
  const failed = new Promise<RollcallError>((resolve) => {
    fail = resolve;
  });
  return { notices, failed, sandbox: await startSandbox(options, (notice) => notices.add(notice), fail) };
}

/** The file bridge runs in this process, so it would otherwise be a way out of the sandbox. */
export function confineFiles(files: FileAccess, { sandbox }: Confined): FileAccess {
  // Files on the disk are opened inside, so that a link which appears after the check leads nowhere new.
  const opened = files === localFiles ? sandbox.files : files;
  return {
    async read(path) {
      sandbox.checkAccess(path, "read");
      return opened.read(path);
    },
    async write(path, content) {
      sandbox.checkAccess(path, "write");
      return opened.write(path, content);
    },
  };
}

/** Shows each of the sandbox's notices once in a turn. Those that come between turns wait for the next. */
export class SandboxNotices {
  readonly #sessions: Sessions;
  readonly #waiting = new Set<string>();
  #isOver = false;
  readonly #shown = new WeakMap<TurnSink, Set<string>>();

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
  }

  add(notice: Notice): void {
    const turns = this.#sessions.all.flatMap(({ feed }) => feed.turn ?? []);
    if (turns.length === 0 && this.#waiting.size < mostNotices) this.#waiting.add(notice.text);
    if (this.#isOver) this.end();
    for (const turn of turns) {
      const shown = this.#shown.get(turn) ?? new Set();
      if (shown.has(notice.text) || shown.size >= mostNotices) continue;
      this.#shown.set(turn, shown.add(notice.text));
      turn.push({ type: "notice", ...notice });
    }
  }

  /** No turn will follow, so what waits for one goes to a session's own listener. */
  end(): void {
    this.#isOver = true;
    const feed = this.#sessions.all.at(-1)?.feed;
    for (const text of feed ? this.takeWaiting() : []) feed?.emit({ type: "notice", level: "warning", text });
  }

  takeWaiting(): string[] {
    const texts = [...this.#waiting];
    this.#waiting.clear();
    return texts;
  }

  /** A blocked host is a likely reason for an agent to fail before its first turn. */
  explain(error: unknown): unknown {
    if (!(error instanceof RollcallError) || this.#waiting.size === 0) return error;
    const hint = [error.hint ?? [], ...this.#waiting].flat().join("\n");
    return new RollcallError(error.code, error.message, { ...error.toJSON(), hint, cause: error.cause });
  }
}
