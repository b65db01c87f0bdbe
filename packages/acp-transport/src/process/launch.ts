import { basename } from "node:path";
import { Connection } from "../rpc/connection.js";
import { frameLimit } from "../rpc/reader.js";
import type { PeerHandlers } from "../rpc/types.js";
import { createLauncher } from "./launcher.js";
import { Supervisor } from "./supervisor.js";
import { KEPT_LENGTH, Tail } from "./tail.js";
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
