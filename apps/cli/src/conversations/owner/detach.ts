import { resolve } from "node:path";
import type { Attachment } from "@rollcall/acp-client";
import { readAttachment } from "@rollcall/acp-client/ui";
import type { SessionFlags } from "../../launch/flags.js";
import { planLaunch, withChosenConversation } from "../../launch/launch.js";
import { readSetup } from "../../launch/setup.js";
import { stderr, stdout } from "../../output/channel.js";
import { jsonLine } from "../../output/json.js";
import { usageError } from "../../program/errors.js";
import { exitCodes } from "../../program/exit-codes.js";
import { warn } from "../../program/report.js";
import type { Invocation } from "../../program/types.js";
import { withAttachments } from "../../run/attachments.js";
import { readPrompt, splitOperands } from "../../run/prompt.js";
import { checkUseOfStdin } from "../../run/stdin.js";
import { reachOwner } from "./reach.js";

interface DetachFlags extends SessionFlags {
  format?: string;
  attach?: string[];
}

/** These are carried out by the command while it waits. */
const needsWaiting = [
  "timeout",
  "strict",
  "schema",
  "until",
  "checkTimeout",
  "attempts",
  "patch",
  "maxSteps",
  "maxTokens",
  "maxCost",
];

/** `run --detach`: hands the prompt to the owner, and returns once it is on disk. */
export async function detach(given: Invocation<DetachFlags>): Promise<number> {
  const setup = await readSetup(given.flags);
  const { name, ...source } = splitOperands(given, setup);
  const invocation = await withChosenConversation(setup, name, given);
  const { flags } = invocation;
  const { session = "", format = "text" } = flags;
  checkFlags(flags);
  const plan = await planLaunch(setup, name, { ...invocation, flags: { ...flags, warm: true } });
  checkUseOfStdin(source.readsStdin, flags, "put - after the prompt, or give --attach -");
  const { signal } = new AbortController();
  const prompt = await readPrompt(source, signal);
  const files = (flags.attach ?? []).map((path) => resolve(path));
  const embeds = plan.engine.capabilities.embeddedContext === true;
  const attachments = await withAttachments(flags.attach ?? [], signal, (given) =>
    Promise.all(given.map((attachment) => readNow(attachment, files, embeds))),
  );

  const joined = await reachOwner(session, plan, {
    holdRequests: true,
    answerTimeoutMs: flags.answerTimeout === undefined ? undefined : flags.answerTimeout * 1000,
    onEvent: (event) => event.type === "notice" && event.level !== "info" && warn(event.text),
  });
  const turnId = await joined
    .prompt(prompt, { attachments })
    .stored()
    .finally(() => joined.close());
  if (format === "json" || format === "result")
    stdout.write(jsonLine({ type: "turn-queued", session, turnId }));
  else stdout.write(`${turnId}\n`);
  if (format === "text")
    stderr.write(
      stderr.style.dim(`Stored as turn ${turnId}. For its result: rollcall sessions wait ${session}\n`),
    );
  return exitCodes.ok;
}

function checkFlags(flags: DetachFlags): void {
  const key = needsWaiting.find((each) => Object.hasOwn(flags, each));
  if (key !== undefined) {
    const flag = `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
    const hint =
      key === "timeout" || key === "strict"
        ? "Give it to sessions wait."
        : "Give --warm in place of --detach.";
    throw usageError(`${flag} does not work with --detach`, hint);
  }
  if (flags.warm === false) throw usageError("Give either --detach or --no-warm");
}

/** By the time of its turn a file may have changed, and the copy of a pipe is gone. */
async function readNow(
  attachment: Attachment,
  files: readonly string[],
  embeds: boolean,
): Promise<Attachment> {
  if (attachment.type !== "file") return attachment;
  const isCopy = !files.includes(attachment.path);
  const contents = await readAttachment(attachment.path);
  if (contents && (contents.type !== "resource" || embeds || isCopy)) return contents;
  if (!isCopy) return attachment;
  throw usageError(
    "With --detach, a pipe that is attached must hold text, an image or a sound",
    "Attach a file.",
  );
}
