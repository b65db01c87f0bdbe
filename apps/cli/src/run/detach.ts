import { resolve } from "node:path";
import type { Attachment } from "@rollcall/acp-client";
import { readAttachment } from "@rollcall/acp-client/ui";
import { valueAt } from "@rollcall/helpers";
import { runtimeOf } from "../conversations/choose.js";
import { holdingRequests } from "../launch/flags.js";
import { usageError, warnOfNotice } from "../program/errors.js";
import { asksForTask } from "../task/flags.js";
import { type RunRequest, reportDetached } from "./show.js";

/** `run --detach`: hands the prompt or the task to an owner, and returns once it is on disk. */
export async function detach(request: RunRequest): Promise<number> {
  const { setup, session = "", stateDir, options, flags, prompt } = request;
  const isTask = asksForTask(flags);
  if (flags.strict)
    throw usageError(
      "--strict does not work with --detach",
      `Give it to ${isTask ? "tasks" : "sessions"} wait.`,
    );
  const files = (flags.attach ?? []).map((path) => resolve(path));
  const readAll = (profile: unknown) => {
    const embeds = valueAt(profile, "capabilities", "embeddedContext") === true;
    return Promise.all(request.attachments.map((attachment) => readNow(attachment, files, embeds)));
  };
  if (isTask) {
    const { detachTask, toTask } = await import("../task/run.js");
    const { startTask } = await import("@rollcall/acp-task");
    const task = { ...(await toTask(request)), attachments: await readAll(options.engine) };
    return detachTask(flags, (more) => startTask({ ...task, ...more }));
  }
  const joined = await runtimeOf(setup, stateDir).reach(session, {
    ...options,
    ...holdingRequests(flags),
    onEvent: warnOfNotice,
  });
  const turnId = await readAll(joined.profile)
    .then((attachments) => joined.prompt(prompt, { attachments }).stored())
    .finally(() => joined.close());
  return reportDetached(
    flags.format,
    turnId,
    { type: "turn-queued", session, turnId },
    `Stored as turn ${turnId}. For its result: rollcall sessions wait ${session}`,
  );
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
