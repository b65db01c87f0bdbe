import { realpath } from "node:fs/promises";
import type { Setup } from "@rollcall/acp-host/setup";
import { createRuntime, type StoredConversation } from "@rollcall/acp-runtime";
import type { SessionFlags } from "../launch/flags.js";
import { plainLine } from "../output/plain.js";
import { usageError } from "../program/errors.js";
import { warn } from "../program/report.js";
import type { Invocation } from "../program/types.js";
import type { OwnerPlan, Purpose } from "./owner/types.js";
import { findStored } from "./stored.js";

/** Finds out what `--session` names, and where it will run. The invocation's one operand is the target, if any. */
export async function planConversation(
  setup: Setup,
  session: string,
  invocation: Invocation<SessionFlags>,
  purpose: Purpose,
): Promise<{ stored: StoredConversation | undefined; owner?: OwnerPlan }> {
  const { flags, operands, argv } = invocation;
  const stored = await findStored(setup, session);
  if (purpose === "owner") return { stored };
  if (stored && purpose !== "start" && flags.cwd === undefined) await warnOfOtherFolder(stored);
  // This connection stays open, so that the owner does not go idle while the prompt is read.
  const running = stored && (await createRuntime({ stateDir: setup.stateDir }).join(session));
  const warmByDefault = purpose === "run" && setup.defaults.warm === true && flags.record === undefined;
  const warm = flags.warm ?? (flags.warmFor !== undefined || warmByDefault);
  if (!running && !warm) return { stored };
  if (flags.record !== undefined) {
    const hint = `Leave out --warm and --detach, and end a running owner with: rollcall sessions stop ${session}`;
    throw usageError("--record does not work through an owner process", hint);
  }
  if (running && flags.warmFor !== undefined)
    warn(`--warm-for has no effect: ${session} has an owner already`);
  // A prompt in the owner's queue may change the endpoint or the sandbox, and this one follows it.
  if (running) stored.settings = running.settings;
  const id = running?.engine;
  const isKnown = operands.length + argv.length > 0 || setup.engines.some((engine) => engine.id === id);
  if (id === undefined || isKnown) return { stored, owner: { start: warm ? invocation : undefined } };
  return {
    stored,
    owner: { ownersEngine: { id, label: id, command: id, capabilities: {}, source: "documented" } },
  };
}

async function warnOfOtherFolder({ name, cwd, host }: StoredConversation): Promise<void> {
  const [own, current] = await Promise.all([cwd, "."].map((folder) => realpath(folder).catch(() => folder)));
  if (host !== undefined || own === current) return;
  warn(
    `The conversation ${name} works in ${plainLine(cwd)}, and not in the current folder`,
    "To work here, give --session another name. To go on there without this warning, give that folder as --cwd.",
  );
}
