import { basename, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createMessagePeer, launch, RollcallError } from "@rollcall/acp-transport";
import { onAbort, throwAsStartFailure, withoutUndefined } from "@rollcall/helpers";
import { checkVersion } from "../protocol/versions.js";
import {
  type Agent,
  type ConnectOptions,
  connectOptionNames,
  type TransportOptions,
} from "../types/agent.js";
import { Inbox } from "./inbox.js";
import { Link } from "./link.js";
import { resolveTimeouts } from "./timeouts.js";

const optionNames = [...Object.keys(connectOptionNames), "command", "transport", "install", "dialect"];
const sessionGuards = ["approve", "allow", "deny", "onPermission"];

/** Refuses a misplaced guard and a misspelt option. Other fields pass, since people spread their own descriptions of an agent. */
function checkNames(options: object): void {
  for (const name of Object.keys(withoutUndefined(options))) {
    if (optionNames.includes(name)) continue;
    const meant = optionNames.find((option) => isNearMiss(name.toLowerCase(), option.toLowerCase()));
    const hint = sessionGuards.includes(name)
      ? "Give it to `newSession`, with rules as `approve: { allow, deny }`."
      : meant && `Did you mean \`${meant}\`?`;
    if (hint)
      throw new RollcallError("invalid-option", `\`${name}\` is not an option of \`connect\`.`, { hint });
  }
}

/** The same first letter, and the same others in any order but for one, or in a long name two. */
function isNearMiss(given: string, option: string): boolean {
  const count = (word: string, letter: string) => word.split(letter).length;
  const differences = [...new Set(given + option)].map((letter) =>
    Math.abs(count(given, letter) - count(option, letter)),
  );
  return (
    given[0] === option[0] && differences.reduce((sum, each) => sum + each) <= (option.length > 7 ? 2 : 1)
  );
}

/** An agent that is no process of ours may be anywhere, so it gets neither our disk nor our shell unless asked. */
function transportDefaults(options: TransportOptions): ConnectOptions {
  const { label = "The agent", sharesDisk = options.files === true, terminal = false } = options;
  return { ...options, command: label, label, sharesDisk, terminal };
}

/** Starts an agent, or reaches one over a `transport`, and completes the handshake. On failure nothing is left running. */
export function connect(options: TransportOptions): Promise<Agent>;
export function connect(options: ConnectOptions): Promise<Agent>;
export function connect(options: ConnectOptions | TransportOptions): Promise<Agent> {
  return startDespiteCollisions(options).catch(throwAsStartFailure);
}

const mostStarts = 4;

async function startDespiteCollisions(options: ConnectOptions | TransportOptions): Promise<Agent> {
  for (let starts = 1; ; starts++) {
    try {
      return await start(options);
    } catch (error) {
      const collided =
        error instanceof RollcallError && options.dialect?.startCollision?.test(error.stderr ?? "");
      if (!collided || starts === mostStarts) throw error;
      await sleep(Math.random() * 250 * starts);
    }
  }
}

async function start(given: ConnectOptions | TransportOptions): Promise<Agent> {
  const { transport } = given as Partial<TransportOptions>;
  const options = transport ? transportDefaults({ ...given, transport }) : (given as ConnectOptions);
  if (typeof options.command !== "string" || options.command === "") {
    throw new RollcallError("invalid-option", "`command` must name the agent's executable.");
  }
  if (!Array.isArray(options.args ?? [])) {
    throw new RollcallError("invalid-option", "`args` is a list, with one entry for each argument.");
  }
  checkNames(options);
  const label = options.label ?? basename(options.command);
  if (options.signal?.aborted) {
    throw new RollcallError("aborted", `${label} was stopped before it started.`, {
      engine: label,
      cause: options.signal.reason,
    });
  }
  const protocolVersion = checkVersion(options.protocolVersion ?? 1);
  const timeouts = resolveTimeouts(options.timeouts);
  const cwd = resolve(options.cwd ?? ".");

  const inbox = new Inbox(options);
  const confined =
    options.confinement || ("sandbox" in options && options.sandbox)
      ? await (await import("./confined.js")).confineSessions(options, inbox.sessions)
      : undefined;
  const spawn = confined?.sandbox.spawn ?? options.spawn;
  const peerOptions = {
    ...options,
    label,
    cwd: options.dialect?.startFolder ?? cwd,
    spawn,
    ...inbox.handlers,
  };
  const peer = transport
    ? createMessagePeer(typeof transport === "function" ? transport() : transport, peerOptions)
    : await launch(peerOptions).catch(async (error: unknown) => {
        await confined?.sandbox.close();
        throw error;
      });
  const link = new Link(peer, {
    label,
    timeouts,
    dialect: options.dialect ?? {},
    activity: () => inbox.activity,
  });
  const stopListening = onAbort(options.signal, () => {
    peer.close(link.error("aborted", "was stopped by its caller.", { cause: options.signal?.reason }));
    void peer.kill();
  });
  link.onEnd(stopListening);
  link.onEnd(() => confined?.notices.end());
  void confined?.failed.then((error) => peer.close(error));

  try {
    // Most of the client is behind this import, and loads while the agent starts.
    const { greet } = await import("./greet.js");
    return await greet(link, inbox, { ...options, cwd, protocolVersion }, confined);
  } catch (error) {
    await peer.kill();
    throw confined?.notices.explain(error) ?? error;
  }
}
