import { modelVendorHosts } from "../../launch/provider-variables.js";
import type { SandboxNeeds } from "../../profile.js";
import { settingsGitignore, subscriptionHosts } from "../opencode/sandbox.js";

export const kiloSandbox: SandboxNeeds = {
  folders: [
    { paths: ["$XDG_DATA_HOME/kilo", "~/.local/share/kilo"], protect: ["bin/", "snapshot/"] },
    { paths: ["$XDG_STATE_HOME/kilo", "~/.local/state/kilo"] },
    // It notes here whether each session uses its own sandbox, and fails the prompt if it cannot.
    { paths: ["$XDG_STATE_HOME/kilo-sandbox-policy", "~/.local/state/kilo-sandbox-policy"] },
    {
      paths: ["$XDG_CONFIG_HOME/kilo", "~/.config/kilo"],
      protect: ["./"],
      defaults: { ".gitignore": settingsGitignore },
    },
  ],
  reads: ["~/.kilocode"],
  expectedFiles: Object.fromEntries(
    [".kilo", ".kilocode", "~/.kilo", "~/.kilocode"].map((folder) => [
      `${folder}/.gitignore`,
      settingsGitignore,
    ]),
  ),
  hosts: ["kilo.ai", "*.kilo.ai", "models.dev", ...modelVendorHosts, ...subscriptionHosts],
  quietHosts: ["us.i.posthog.com"],
};
