import { modelVendorHosts } from "../../launch/provider-variables.js";
import type { LaunchContext, SandboxNeeds } from "../../profile.js";

export const ompSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$PI_CODING_AGENT_DIR", "~/.omp/agent"],
      protect: [
        "config.yml",
        "models.yml",
        "mcp.json",
        ".env",
        "agents/",
        "commands/",
        "extensions/",
        "hooks/",
        "skills/",
        "tools/",
      ],
      defaults: { "mcp.json": "{}\n", "models.yml": "providers: {}\n" },
    },
    { paths: ["~/.omp/logs"] },
    { paths: ["~/.omp/run"] },
  ],
  reads: ["~/.omp/natives", "~/.omp/plugins"],
  hosts: modelVendorHosts,
  // It asks these for their lists of models, whether or not it has an account there.
  quietHosts: [
    "api.commandcode.ai",
    "api.kilo.ai",
    "api.venice.ai",
    "catalog.stencil.so",
    "coding-intl.dashscope.aliyuncs.com",
    "hyper.charm.land",
    "zenmux.ai",
  ],
};

/**
 * On Linux it locks a session's file twice: with a lock file, and with an abstract Unix socket, and it opens no session
 * without both. The sandbox allows no such socket, and no process outside could see one. So bun loads this script first,
 * which leaves the work to the lock file.
 */
const lockFileOnly = `delete process.env.BUN_OPTIONS;
const { dlopen } = process;
const FileLock = { tryAcquire: () => ({ acquired: true, release() {} }) };

process.dlopen = (addon, path, ...rest) => {
  dlopen.call(process, addon, path, ...rest);
  if (path.includes("pi_natives")) addon.exports = Object.create(addon.exports, { FileLock: { value: FileLock } });
};
`;

export async function sandboxVariables({
  sandboxed,
  env,
  settingsFile,
}: LaunchContext): Promise<LaunchContext["env"]> {
  if (!sandboxed || process.platform !== "linux") return {};
  const script = await settingsFile("lock-file-only.js", lockFileOnly);
  return { BUN_OPTIONS: `${env.BUN_OPTIONS ?? ""} --preload=${script.replace(/[\s"'\\]/g, "\\$&")}`.trim() };
}
