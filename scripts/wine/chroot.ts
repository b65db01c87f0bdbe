import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

const shown = { stdout: 2, stderr: "inherit" } as const;

/** Debian 13 with its Wine 10. Under Debian 12's Wine 8, npm's shims run nothing and `taskkill` has no `/T`. */
export async function installWine(root: string): Promise<void> {
  // Written last, so that an interrupted install is not taken for a whole one.
  const stamp = join(root, "installed");
  if (existsSync(stamp)) return;
  if (existsSync(root) && readdirSync(root).length > 0) {
    throw new Error(`${root} holds no finished install of Wine. Remove it, or name another WINE_DIR.`);
  }
  console.error(`Installing Wine into ${root} (2.4 GB, once)`);
  await execa("debootstrap", ["--variant=minbase", "trixie", root, await debianMirror()], shown);
  await execa(
    "chroot",
    [root, "apt-get", "install", "-y", "--no-install-recommends", "wine", "wine64"],
    shown,
  );
  writeFileSync(stamp, "");
}

async function debianMirror(): Promise<string> {
  const { stdout: mirrors } = await execa(
    "apt-get",
    ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"],
    { lines: true },
  );
  if (!mirrors[0]) throw new Error("apt knows no Debian mirror. This needs Debian, after `apt-get update`.");
  return mirrors[0];
}

/** Runs a shell script in the chroot, with no network. Whatever it leaves running ends with it. */
export async function inChroot(root: string, script: string, args: readonly string[]): Promise<number> {
  const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc", `--root=${root}`];
  const { exitCode } = await execa("unshare", [...namespaces, "/bin/sh", "-c", script, "sh", ...args], {
    stdio: ["ignore", "inherit", "inherit"],
    reject: false,
    extendEnv: false,
    env: {
      PATH: "/usr/bin:/bin",
      HOME: "/root",
      LANG: "C.UTF-8",
      WINEDEBUG: "-all",
      WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
    },
  });
  return exitCode ?? 1;
}
