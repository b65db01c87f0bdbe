import { basename } from "node:path";
import type { Mask } from "@rollcall/helpers";
import { Connection } from "../rpc/connection.js";
import { frameLimit } from "../rpc/reader.js";
import type { PeerHandlers } from "../rpc/types.js";
import { createLauncher } from "./launcher.js";
import { Supervisor } from "./supervisor.js";
import type { ChildPeer, LaunchOptions } from "./types.js";

/** Starts a command with a scrubbed environment, and speaks JSON-RPC over its stdio. */
export async function launch(options: LaunchOptions & PeerHandlers): Promise<ChildPeer> {
  const { command, args = [], label = basename(command) } = options;
  const maxFrameBytes = frameLimit(options);
  const { withheld, masker, spawnAgent, spawnTerminal } = createLauncher({ ...options, label });
  const { mask } = masker;
  const child = await spawnAgent({ command, args });

  const stderr = new Tail();
  const noise = new Tail();
  child.stderr?.setEncoding("utf8").on("data", (text: string) => stderr.append(text));
  const connection: Connection = new Connection({
    ...options,
    input: child.stdout,
    output: child.stdin,
    label,
    masker,
    maxFrameBytes,
    onNoise: (text) => {
      noise.append(`${text}\n`);
      return options.onNoise?.(mask(text));
    },
    onBroken: (stream) => void supervisor.pipeBroke(stream === "input" ? "stdout" : "stdin"),
  });
  const supervisor = new Supervisor({ child, connection, label, stderr: () => stderr.show(mask) });

  return {
    ...connection.peer,
    pid: child.pid,
    withheld,
    mask,
    addSecrets: (secrets) => masker.add(secrets),
    tails: () => ({
      stderr: stderr.show(mask),
      stdout: noise.show(mask, connection.reader.unfinishedLine(KEPT_LENGTH)),
    }),
    spawnTerminal,
    shutdown: ({ graceMs } = {}) => supervisor.shutdown(graceMs),
    kill: () => supervisor.kill(),
  };
}

// An import would load all that `util` leaves for later, worker threads included.
const { stripVTControlCharacters } = process.getBuiltinModule("node:util");

const SHOWN_LENGTH = 4096;
/** More is kept than is shown, so that a secret is still whole when it is masked. */
const KEPT_LENGTH = 32_768;

// Node's own function leaves most of a window title behind.
// oxlint-disable-next-line no-control-regex
const OPERATING_SYSTEM_COMMAND = /\u001b\][^\u0007\u001b\n]*(?:\u0007|\u001b\\)/g;
const CONTROL_CHARACTER = /[^\P{Cc}\n\t]/gu;

/** The end of a stream of text, in bounded memory. */
class Tail {
  #text = "";

  append(text: string): void {
    this.#text += text;
    if (this.#text.length <= 2 * KEPT_LENGTH) return;
    // The cut may fall inside a secret, so the rest of that word goes too.
    this.#text = this.#text.slice(-KEPT_LENGTH).replace(/^\S{0,4096}/, "");
  }

  /** Safe to print: no terminal codes and no secrets. */
  show(mask: Mask, unfinished = ""): string {
    const text = mask(this.#text + unfinished).replaceAll(OPERATING_SYSTEM_COMMAND, "");
    const plain = stripVTControlCharacters(text).replaceAll(CONTROL_CHARACTER, "");
    return mask(plain)
      .trim()
      .slice(-SHOWN_LENGTH)
      .replace(/^[\udc00-\udfff]/, "");
  }
}
