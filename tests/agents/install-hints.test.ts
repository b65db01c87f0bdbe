import { existsSync, readFileSync } from "node:fs";
import { engines } from "@rollcall/engine-profiles";
import { expect, it } from "vitest";

const fromNpm = engines.flatMap(({ id, install: { command = "", npmPackage = "" } = {} }) =>
  command.startsWith("npm ") ? { id, command, npmPackage } : [],
);

// From npm 12, an install script that is not allowed by name does not run, and the install still succeeds.
it.for(fromNpm)(
  "the way to install $id allows its install script, if it has one",
  ({ command, npmPackage }, { skip }) => {
    const manifest = ["", "minimax/"]
      .map(
        (folder) =>
          new URL(`../../.agents/${folder}node_modules/${npmPackage}/package.json`, import.meta.url),
      )
      .find((file) => existsSync(file));
    if (!npmPackage || !manifest) return skip("Its package is not among the pinned agents");
    const { scripts = {} } = JSON.parse(readFileSync(manifest, "utf8"));
    const hasScript = ["preinstall", "install", "postinstall"].some((name) => name in scripts);
    const allowed = /--allow-scripts=(\S+)/.exec(command)?.[1]?.split(",") ?? [];
    expect(allowed.includes(npmPackage), command).toBe(hasScript);
  },
);
