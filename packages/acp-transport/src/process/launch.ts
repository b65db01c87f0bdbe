import { basename } from "node:path";
import { mergeEnv } from "@rollcall/executable-resolver";
import { messageOf, RollcallError } from "../errors.js";
import { Connection } from "../rpc/connection.js";
import { frameLimit } from "../rpc/reader.js";
import type { PeerHandlers } from "../rpc/types.js";
import { createMask } from "../secrets/mask.js";
import { childEnvironment, terminalEnvironment } from "./environment.js";
import { spawnLocal } from "./spawn-local.js";
import { Supervisor } from "./supervisor.js";
import { KEPT_LENGTH, Tail } from "./tail.js";
import type { ChildPeer, LaunchOptions, SpawnRequest } from "./types.js";

/** Starts a command with a scrubbed environment, and speaks JSON-RPC over its stdio. */
export async function launch(options: LaunchOptions & PeerHandlers): Promise<ChildPeer> {
  const { command, args = [], install, spawn = spawnLocal, label = basename(command) } = options;
  const maxFrameBytes = frameLimit(options);
  const { env, withheld, secrets: found } = childEnvironment(options);
  const secrets = [...found, ...(options.secrets ?? [])];
  const mask = createMask(secrets);

  const start = async (request: SpawnRequest) => {
    try {
      return await spawn(request);
    } catch (cause) {
      const details = { engine: label, cause };
      if (cause instanceof RollcallError) {
        throw new RollcallError(cause.code, mask(cause.message), {
          ...cause.toJSON(),
          ...details,
          cause: cause.cause,
        });
      }
      throw new RollcallError(
        "spawn-failed",
        mask(`Cannot start ${request.command}: ${messageOf(cause)}`),
        details,
      );
    }
  };
  const child = await start({
    command,
    args,
    cwd: options.cwd ?? process.cwd(),
    env,
    install,
    purpose: "agent",
  });

  const stderr = new Tail();
  const noise = new Tail();
  child.stderr?.setEncoding("utf8").on("data", (text: string) => stderr.append(text));
  const connection: Connection = new Connection({
    ...options,
    input: child.stdout,
    output: child.stdin,
    label,
    mask,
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
    tails: () => ({
      stderr: stderr.show(mask),
      stdout: noise.show(mask, connection.reader.unfinishedLine(KEPT_LENGTH)),
    }),
    spawnTerminal: (request) =>
      start({
        ...request,
        env: mergeEnv(terminalEnvironment(env, { env: options.env, secrets }), request.env ?? {}),
        purpose: "terminal",
      }),
    shutdown: ({ graceMs } = {}) => supervisor.shutdown(graceMs),
    kill: () => supervisor.kill(),
  };
}
