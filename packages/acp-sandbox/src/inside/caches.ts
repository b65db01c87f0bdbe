// An earlier agent may have left links in the cache, so it is only ever written from inside the sandbox.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export type CacheStep =
  /** Writes a tool's settings, or without a text removes them, so that no agent's own version lasts. */
  | { path: string; text?: string }
  /** Links the packages that the user has downloaded already, as far as their paths match. */
  | { path: string; linkTo: string; only?: string };

export function prepareCaches(steps: readonly CacheStep[]): void {
  const proxyPort = new URL(process.env.HTTP_PROXY ?? "").port;
  for (const step of steps) {
    if ("linkTo" in step) linkFiles(step.linkTo, step.path, new RegExp(step.only ?? ""));
    else if (step.text === undefined) rmSync(step.path, { force: true, recursive: true });
    else replaceFile(step.path, step.text.replaceAll("{proxy-port}", proxyPort));
  }
}

/** In one step, since another sandbox may be reading it. */
function replaceFile(path: string, text: string): void {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

function linkFiles(from: string, to: string, only: RegExp): void {
  try {
    const entries = readdirSync(from, { withFileTypes: true });
    mkdirSync(to, { recursive: true });
    const present = new Set(readdirSync(to));
    for (const entry of entries) {
      const [source, link] = [join(from, entry.name), join(to, entry.name)];
      if (entry.isDirectory()) linkFiles(source, link, only);
      else if (!present.has(entry.name) && only.test(source)) symlinkSync(source, link);
    }
  } catch {
    // The user has no such cache, or another sandbox is making the same links. A missing package is downloaded.
  }
}
