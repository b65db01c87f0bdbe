import { win32 } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { lookUp, textAt } from "@rollcall/helpers";
import * as z from "zod/mini";
import { locateEngine } from "../choose-engine.js";
import { type FoundAgent, notListed, readEntry, type Source } from "./source.js";

const launch = { args: z.optional(z.array(z.string())), env: z.optional(z.record(z.string(), z.string())) };
/** A name and nothing that `npx` or `uvx` would take for a flag, a path or a URL, and then perhaps a version. */
const packageSpec = /^((?:@\w[\w.-]*\/)?\w[\w.-]*(?:\[[\w,-]+\])?)(?:(?:@|[=~><]=)([^\s/:]+))?$/;
const exactVersion = /^\d+(?:\.\d+)+(?:[-+.a-z][\w.+-]*)?(?<!\.x)$/;
const packaged = z.optional(z.object({ package: z.string().check(z.regex(packageSpec)), ...launch }));
const binary = z.object({ archive: z.string(), cmd: z.string().check(z.minLength(1)), ...launch });
const registryAgent = z.object({
  name: z.nullish(z.string()),
  version: z.optional(z.string()),
  distribution: z.object({ npx: packaged, uvx: packaged, binary: z.optional(z.record(z.string(), binary)) }),
});

const system = process.platform === "win32" ? "windows" : process.platform;
const platform = `${system}-${lookUp({ x64: "x86_64", arm64: "aarch64" }, process.arch) ?? process.arch}`;

/** Only the agent that is asked for has to be of the right shape. */
export function fromRegistry(
  source: Source,
  agents: readonly unknown[],
  id: string,
  profiles: readonly EngineProfile[],
): FoundAgent {
  const ids = agents.map((agent) => textAt(agent, "id") ?? "");
  if (!ids.includes(id)) throw notListed(source, id, ids.filter(Boolean));
  const path = ["agents", ids.indexOf(id)];
  const { name: title, version = "", distribution } = readEntry(source, path, registryAgent);
  const label = title || undefined;
  const profile = profiles.find(({ registryId }) => registryId === id);

  const { npx, uvx } = distribution;
  const run = npx ?? uvx;
  if (run) {
    const [, name, given = ""] = packageSpec.exec(run.package) ?? [];
    const pin = [given, version].find((text) => exactVersion.test(text));
    if (!pin) throw source.errorAt(path, `"${id}" has no exact version to pin`);
    const runner = npx
      ? ["-y", `${name}@${pin}`]
      : [run.package.endsWith(`==${pin}`) ? run.package : `${name}@${pin}`];
    // A profile's arguments and variables are the ones that it was measured with.
    const args = [...runner, ...((profile ?? run).args ?? [])];
    const env = profile ? undefined : run.env;
    return { profile, entry: { label, command: npx ? "npx" : "uvx", args, env } };
  }

  const download = lookUp(distribution.binary, platform);
  if (!download)
    throw new RollcallError("unsupported", `${source.name} has no build of "${id}" for ${platform}`);
  const command = win32.basename(download.cmd);
  const entry = profile ? {} : { label, command, args: download.args, env: download.env };
  if (locateEngine(profile ?? { id, label: id, command, capabilities: {}, source: "documented" }).installed)
    return { profile, entry };
  const message = `"${id}" is a program to download, and ${command} is not on PATH`;
  const hint = `Download it from ${download.archive}\nThen put ${command} on PATH, and add it again.`;
  return { profile, entry, missing: new RollcallError("not-installed", message, { hint }) };
}
