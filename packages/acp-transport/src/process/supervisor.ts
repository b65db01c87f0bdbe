import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { type ExitStatus, RollcallError, waitAtMost } from "@rollcall/helpers";
import type { Connection } from "../rpc/connection.js";
import type { ChildHandle } from "./types.js";

/** Real agents take up to 3.2 s to exit once their stdin ends. */
const EOF_GRACE_MS = 5000;
const TERM_GRACE_MS = 2000;
/** How long an exit may follow a broken pipe, and how long the pipes may stay open after an exit. */
const EXIT_WAIT_MS = 500;
const DRAIN_MS = 200;

interface Supervised {
  child: ChildHandle;
  connection: Connection;
  label: string;
  stderr(): string;
}

/** Ties a connection to a child: whichever of them ends first, the other and the whole tree follow. */
export class Supervisor {
  readonly #supervised: Supervised;
  readonly #pipesEnded: Promise<unknown>;
  #exit: ExitStatus | undefined;
  #brokenPipe: "stdin" | "stdout" | undefined;
  #asked = false;
  #termGraceMs = TERM_GRACE_MS;
  #concluded: Promise<void> | undefined;

  constructor(supervised: Supervised) {
    const { child, connection } = supervised;
    this.#supervised = supervised;
    this.#pipesEnded = Promise.allSettled(pipesOf(child).map((pipe) => finished(pipe, { writable: false })));
    void child.exited.then((exit) => {
      this.#exit = exit;
      return this.#conclude();
    });
    void connection.peer.closed.then((reason) => {
      // What it still writes is thrown away, so that a full pipe cannot keep it from exiting.
      child.stdout.resume();
      if (this.#concluded || this.#asked) return undefined;
      return reason.code === "frame-too-large" ? this.#conclude() : this.shutdown();
    });
  }

  /** A broken pipe is most often the first sign of an exit, whose status says more. */
  async pipeBroke(pipe: "stdin" | "stdout"): Promise<void> {
    if (this.#brokenPipe || this.#asked) return;
    this.#brokenPipe = pipe;
    await waitAtMost(EXIT_WAIT_MS, this.#supervised.child.exited);
    await this.#conclude();
  }

  async shutdown(graceMs: number = EOF_GRACE_MS): Promise<void> {
    const { child, connection } = this.#supervised;
    this.#termGraceMs = Math.min(this.#termGraceMs, graceMs);
    if (!this.#concluded) {
      this.#asked = true;
      await connection.endOutput(child.noteDescendants?.());
      connection.reader.drain();
      await waitAtMost(graceMs, child.exited);
      if (!this.#exit) await this.#terminate(this.#termGraceMs);
    }
    await this.#conclude();
  }

  async kill(): Promise<void> {
    this.#asked ||= !this.#concluded;
    await this.#terminate(0);
    await this.#conclude();
  }

  #conclude(): Promise<void> {
    this.#concluded ??= this.#drainAndEnd();
    return this.#concluded;
  }

  async #drainAndEnd(): Promise<void> {
    const { child, connection } = this.#supervised;
    connection.reader.drain();
    await waitAtMost(DRAIN_MS, this.#pipesEnded);
    connection.reader.flush();
    connection.peer.close(this.#explain());
    await this.#terminate(this.#termGraceMs);
    for (const pipe of [child.stdin, ...pipesOf(child)]) pipe.destroy();
  }

  async #terminate(graceMs: number): Promise<void> {
    try {
      await this.#supervised.child.terminate({ graceMs });
    } catch {
      // Only a replaced seam can fail here, and there is no stronger means to try.
    }
  }

  #explain(): RollcallError {
    const { label } = this.#supervised;
    const details = { engine: label, exit: this.#exit, stderr: this.#supervised.stderr() || undefined };
    if (this.#asked && !this.#brokenPipe)
      return new RollcallError("closed", `${label} was shut down`, details);
    const what = this.#exit ? describeExit(this.#exit) : `closed its ${this.#brokenPipe} and was stopped`;
    return new RollcallError("exited", `${label} ${what}`, details);
  }
}

function pipesOf({ stdout, stderr }: ChildHandle): Readable[] {
  return stderr ? [stdout, stderr] : [stdout];
}

function describeExit({ code, signal }: ExitStatus): string {
  if (signal) return `was killed by ${signal}`;
  return code === null ? "exited" : `exited with code ${code}`;
}
