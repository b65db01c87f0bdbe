import { modelVendorHosts } from "../../launch/provider-variables.js";
import type { SandboxNeeds } from "../../profile.js";

/** What it writes in each folder of settings. The file hides itself from git. */
export const settingsGitignore = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n";

/** For a login with a ChatGPT or a Copilot subscription. */
export const subscriptionHosts: readonly string[] = ["auth.openai.com", "chatgpt.com", "*.githubcopilot.com"];

export const opencodeSandbox: SandboxNeeds = {
  folders: [
    // Its snapshots are git repositories, whose settings can name commands.
    { paths: ["$XDG_DATA_HOME/opencode", "~/.local/share/opencode"], protect: ["bin/", "snapshot/"] },
    { paths: ["$XDG_STATE_HOME/opencode", "~/.local/state/opencode"] },
    // All of this is settings. It exits if the folder has no .gitignore and it cannot write one.
    {
      paths: ["$XDG_CONFIG_HOME/opencode", "~/.config/opencode"],
      protect: ["./"],
      defaults: { ".gitignore": settingsGitignore },
    },
  ],
  expectedFiles: { ".opencode/.gitignore": settingsGitignore, "~/.opencode/.gitignore": settingsGitignore },
  // Its own service, its list of models, and the providers whose keys or logins it is given.
  hosts: ["opencode.ai", "*.opencode.ai", "models.dev", ...modelVendorHosts, ...subscriptionHosts],
  quietHosts: ["models.opencode.ai"],
};
