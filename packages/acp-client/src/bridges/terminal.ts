import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { TerminalExitStatus } from "@agentclientprotocol/sdk";
import type { ChildHandle } from "@rollcall/acp-transport";
import { after } from "../agent/timeouts.js";
import type { TerminalView } from "../tools/call-state.js";

const drainMs = 200;
const killGraceMs = 1000;

/** One command of the terminal bridge. */
export class Terminal {
  readonly view: TerminalView;
  readonly exited: Promise<TerminalExitStatus>;
  exitStatus: TerminalExitStatus | undefined;
  readonly #child: ChildHandle;
  #ending: Promise<void> | undefined;

  constructor(child: ChildHandle, view: TerminalView) {
    this.#child = child;
    this.view = view;
    child.stdin.on("error", () => {}).end();
    const streams = [child.stdout, child.stderr].flatMap((stream) => stream ?? []);
    this.exited = this.#awaitExit(Promise.allSettled(streams.map((stream) => this.#collect(stream))));
  }

  /** Ends the command and whatever it started. */
  end(): Promise<void> {
    this.#ending ??= this.#child
      .terminate({ graceMs: killGraceMs })
      .catch(() => {})
      .then(() => this.#dropPipes());
    return this.#ending;
  }

  /** A process that is out of our reach may still hold them, which would keep the host alive. */
  #dropPipes(): void {
    void this.exited.then(() => {
      this.#child.stdout.destroy();
      this.#child.stderr?.destroy();
    });
  }

  #collect(stream: Readable): Promise<void> {
    stream.setEncoding("utf8").on("data", (text: string) => this.view.output.append(text));
    return finished(stream);
  }

  async #awaitExit(drained: Promise<unknown>): Promise<TerminalExitStatus> {
    const { code, signal } = await this.#child.exited;
    // A background child can hold the pipes open for ever.
    await new Promise<void>((resolve) => {
      const stop = after(drainMs, () => setImmediate(resolve));
      void drained.then(stop).then(resolve);
    });
    this.view.exitCode = code ?? undefined;
    this.exitStatus = { exitCode: code, signal };
    return this.exitStatus;
  }
}
