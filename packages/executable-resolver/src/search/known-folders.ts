// A pattern starts at `~` or at a `$VARIABLE` of the child's environment; `*` is each version, newest first.
// Folders that the user has selected come before those that are merely installed.

export const posixFolders: readonly string[] = [
  "$NVM_BIN",
  "$FNM_MULTISHELL_PATH/bin",
  "$npm_config_prefix/bin",
  "$NPM_CONFIG_PREFIX/bin",
  "~/.local/bin",
  "~/bin",
  "~/.npm-global/bin",
  "$VOLTA_HOME/bin",
  "~/.volta/bin",
  "$PNPM_HOME",
  "$PNPM_HOME/bin",
  "~/.local/share/pnpm",
  "~/.local/share/pnpm/bin",
  "~/Library/pnpm",
  "~/Library/pnpm/bin",
  "$BUN_INSTALL/bin",
  "~/.bun/bin",
  "~/.yarn/bin",
  "~/.deno/bin",
  "$CARGO_HOME/bin",
  "~/.cargo/bin",
  "~/.nix-profile/bin",
  "$HOMEBREW_PREFIX/bin",
  "~/.linuxbrew/bin",
  "$N_PREFIX/bin",
  "$NVM_DIR/versions/node/*/bin",
  "~/.nvm/versions/node/*/bin",
  "~/.config/nvm/versions/node/*/bin",
  "$FNM_DIR/node-versions/*/installation/bin",
  "$XDG_DATA_HOME/fnm/node-versions/*/installation/bin",
  "~/.local/share/fnm/node-versions/*/installation/bin",
  "~/Library/Application Support/fnm/node-versions/*/installation/bin",
  "~/.fnm/node-versions/*/installation/bin",
  // Shims come last, because they fail where their manager is not set up or no version is selected.
  "$ASDF_DATA_DIR/installs/nodejs/*/bin",
  "~/.asdf/installs/nodejs/*/bin",
  "$MISE_DATA_DIR/installs/node/*/bin",
  "$XDG_DATA_HOME/mise/installs/node/*/bin",
  "~/.local/share/mise/installs/node/*/bin",
  "$ASDF_DATA_DIR/shims",
  "~/.asdf/shims",
  "$MISE_DATA_DIR/shims",
  "$XDG_DATA_HOME/mise/shims",
  "~/.local/share/mise/shims",
];

export const windowsFolders: readonly string[] = [
  "$NVM_SYMLINK",
  "$FNM_MULTISHELL_PATH",
  "$npm_config_prefix",
  "$APPDATA/npm",
  "~/.local/bin",
  "$VOLTA_HOME/bin",
  "$LOCALAPPDATA/Volta/bin",
  "$PNPM_HOME",
  "$PNPM_HOME/bin",
  "$LOCALAPPDATA/pnpm",
  "$LOCALAPPDATA/pnpm/bin",
  "$BUN_INSTALL/bin",
  "~/.bun/bin",
  "$LOCALAPPDATA/Yarn/bin",
  "~/.deno/bin",
  "$CARGO_HOME/bin",
  "~/.cargo/bin",
  "~/scoop/shims",
  "$LOCALAPPDATA/Microsoft/WinGet/Links",
  "$ProgramFiles/nodejs",
  "$NVM_HOME/*",
  "$FNM_DIR/node-versions/*/installation",
  "$APPDATA/fnm/node-versions/*/installation",
  "$LOCALAPPDATA/mise/installs/node/*",
  "$LOCALAPPDATA/mise/shims",
];

/**
 * Homebrew's standard prefixes, which a desktop app's environment does not name.
 * They count only for a home where accounts live, so that a throwaway home finds nothing of the user's.
 */
export function sharedFolders(platform: string, home: string | undefined): string[] {
  if (platform === "darwin" && /^\/Users\/[^/]+\/?$/.test(home ?? ""))
    return ["/opt/homebrew/bin", "/usr/local/bin"];
  if (platform === "linux" && /^\/home\/[^/]+\/?$/.test(home ?? ""))
    return ["/home/linuxbrew/.linuxbrew/bin"];
  return [];
}
