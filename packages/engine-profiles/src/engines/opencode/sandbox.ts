import { modelVendorHosts } from "../../launch/provider-variables.js";
import type { SandboxNeeds } from "../../profile.js";

export const opencodeSandbox: SandboxNeeds = {
  folders: [
    // Its snapshots are git repositories, whose settings can name commands.
    { paths: ["$XDG_DATA_HOME/opencode", "~/.local/share/opencode"], protect: ["bin/", "snapshot/"] },
    { paths: ["$XDG_STATE_HOME/opencode", "~/.local/state/opencode"] },
    // All of this is settings. It exits if the folder has no .gitignore and it cannot write one.
    { paths: ["$XDG_CONFIG_HOME/opencode", "~/.config/opencode"], protect: ["./", ".gitignore"] },
  ],
  configFiles: ["opencode.json", "opencode.jsonc"],
  // Like the one that it writes itself, this file hides itself from git.
  expectedFiles: { ".opencode/.gitignore": ".gitignore\n", "~/.opencode/.gitignore": ".gitignore\n" },
  // Its own service, its list of models, and the providers whose keys it is given.
  hosts: ["opencode.ai", "*.opencode.ai", "models.dev", ...modelVendorHosts],
  quietHosts: ["models.opencode.ai"],
};
