import { serveHost } from "@rollcall/acp-host";
import { demo } from "../launch/setup.js";
import { usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";

export async function host({ flags }: Invocation): Promise<void> {
  if (process.stdin.isTTY) {
    throw usageError(
      "rollcall host serves another Rollcall on its stdin and stdout, and this is a terminal",
      'Name this machine under "hosts" in the config over there, with a prefix that allocates no terminal.',
    );
  }
  await serveHost({ config: flags.config, plugins: flags.plugin, engines: [demo] });
}
