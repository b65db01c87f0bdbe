import { pathToFileURL } from "node:url";
import type { Attachment } from "@rollcall/acp-client";
import type { Trial } from "../trial/trial.js";
import { converse, labFile, token } from "../trial/turns.js";
import { type Check, type Checks, ensure } from "./check.js";

// A 64 by 64 square, since some agents drop smaller images.
const png =
  "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAT0lEQVR42u3PQQkAAAgEsItiNKMazQi+hcEKLNXzWgQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQELgt2zgEtldSC/gAAAABJRU5ErkJggg==";
// The header of a tenth of a second of 8 kHz sound, and its silence.
const wav = Buffer.concat([
  Buffer.from("UklGRkQDAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YSADAAA=", "base64"),
  Buffer.alloc(800, 128),
]).toString("base64");

const promptImage: Check = {
  about: "An attached image reaches the model as an image.",
  needs: "model",
  async run(trial) {
    const body = await sentWith(trial, { type: "image", mimeType: "image/png", data: png });
    // An agent may encode it again, as PNG, JPEG or WebP.
    ensure(
      holdsMedia(body, "iVBORw0KGgo|/9j/|UklGR.{6}XRUJQ"),
      "The prompt was taken, but no image reached the model.",
    );
    return "An attached image reached the model as an image.";
  },
};

const promptAudio: Check = {
  about: "An attached sound reaches the model as a sound.",
  needs: "model",
  async run(trial) {
    // A sound left in the history can fail every later request.
    const attachment = { type: "audio", mimeType: "audio/wav", data: wav } as const;
    const body = await sentWith(trial, attachment).finally(() => trial.dropSession());
    ensure(holdsMedia(body, wav.slice(0, 16)), "The prompt was taken, but no sound reached the model.");
    return "An attached sound reached the model as a sound.";
  },
};

const embeddedContext: Check = {
  about: "The text of an attached resource reaches the model.",
  needs: "model",
  async run(trial) {
    const text = token("context");
    // The file on disk says something else, so that reading it is not mistaken for taking the resource.
    const uri = pathToFileURL(labFile(trial.lab.workspace, "saved long ago\n").path).href;
    const body = await sentWith(trial, { type: "resource", uri, text, mimeType: "text/plain" });
    ensure(body.includes(text), "The prompt was taken, but the resource's text did not reach the model.");
    return "An embedded resource's text reached the model.";
  },
};

export const mediaChecks: Checks = { embeddedContext, promptImage, promptAudio };

async function sentWith(trial: Trial, attachment: Attachment): Promise<string> {
  return (await converse(trial, await trial.session(), { attachments: [attachment] })).request.body;
}

/** Whether a JSON string of its own, bare or a data URL, starts so. Base64 pasted into the prompt's text is no media. */
function holdsMedia(body: string, start: string): boolean {
  return new RegExp(`[^\\\\]"(data:[^",]*,)?(${start})`).test(body);
}
