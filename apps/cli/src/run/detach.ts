import { resolve } from "node:path";
import type { Attachment } from "@rollcall/acp-client";
import { readAttachment } from "@rollcall/acp-client/ui";
import type { RunRequest } from "../commands/run.js";
import { runtimeOf } from "../conversations/choose.js";
import { stderr, stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { usageError } from "../program/errors.js";
import { exitCodes } from "../program/exit-codes.js";
import { warnOfNotice } from "../program/report.js";

/** `run --detach`: hands the prompt to the owner, and returns once it is on disk. */
export async function detach({
  setup,
  session = "",
  options,
  flags,
  prompt,
  attachments,
}: RunRequest): Promise<number> {
  const { format = "text", answerTimeout } = flags;
  const stray = (["timeout", "strict"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw usageError(`--${stray} does not work with --detach`, "Give it to sessions wait.");
  const joined = await runtimeOf(setup).reach(session, {
    ...options,
    holdRequests: true,
    answerTimeoutMs: answerTimeout && answerTimeout * 1000,
    onEvent: warnOfNotice,
  });
  const files = (flags.attach ?? []).map((path) => resolve(path));
  const embeds = joined.profile.capabilities.embeddedContext === true;
  const turnId = await Promise.all(attachments.map((attachment) => readNow(attachment, files, embeds)))
    .then((contents) => joined.prompt(prompt, { attachments: contents }).stored())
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
