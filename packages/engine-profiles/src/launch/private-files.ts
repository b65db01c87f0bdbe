import { chmod, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-transport";
import type { EngineProfile, LaunchContext } from "../profile.js";

/** A shorter key, such as the `test` of a local server, is no secret and turns up in settings by chance. */
const shortestSecret = 12;

/** An engine's folder in `stateDir`: a `home` that all launches share, and `settings` named by content. */
export function privateFiles(
  { id, label }: EngineProfile,
  { stateDir, apiKey }: { stateDir?: string; apiKey?: string },
): Pick<LaunchContext, "privateHome" | "settingsFile"> {
  async function fill(name: string, files: Readonly<Record<string, string>>): Promise<string> {
    if (!stateDir) {
      const message = `${label} needs a private folder for these settings, so stateDir must be given`;
      throw new RollcallError("invalid-option", message, { engine: label });
    }
    if (apiKey && apiKey.length >= shortestSecret && Object.values(files).join().includes(apiKey)) {
      const message = `The settings of ${label} hold the API key, which is never written to disk`;
      throw new RollcallError("invalid-option", message, { engine: label });
    }
    const root = resolve(stateDir, "engines", id);
    const folder = join(root, name);
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await chmod(root, 0o700);
      for (const [path, content] of Object.entries(files)) await publish(join(folder, path), content);
      return folder;
    } catch (cause) {
      const message = `Cannot write the private folder of ${label}: ${(cause as Error).message}`;
      throw new RollcallError("state-unwritable", message, { engine: label, cause });
    }
  }

  return {
    privateHome: (files = {}) => fill("home", files),
    async settingsFile(name, content) {
      const digest = await crypto.subtle.digest("SHA-256", Buffer.from(content));
      const folder = join("settings", Buffer.from(digest, 0, 8).toString("hex"));
      return join(await fill(folder, { [name]: content }), name);
    },
  };
}

/** Another process may be reading the file, so it changes in one step, and only if it must. */
async function publish(path: string, content: string): Promise<void> {
  if ((await readFile(path, "utf8").catch(() => undefined)) === content) return;
  const draft = `${path}.${crypto.randomUUID()}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, content, { mode: 0o600 });
  await rename(draft, path);
}
