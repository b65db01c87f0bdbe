import { statSync } from "node:fs";
import { RollcallError } from "@rollcall/acp-transport";
import { whichSync } from "./which.js";

/** The programs that the sandbox needs on Linux, and the package that has each. */
const packages = { bwrap: "bubblewrap", socat: "socat", rg: "ripgrep", bash: "bash" };

const unavailable = (reason: string, hint: string) =>
  new RollcallError("sandbox-unavailable", `The sandbox cannot start: ${reason}`, { hint });

/** Throws if this machine plainly has no sandbox. */
export function checkRequirements(): void {
  const { platform, arch } = process;
  if (process.env.ROLLCALL_SANDBOX) {
    throw unavailable("this is a sandbox already", "Run it outside, or leave the sandbox off in here.");
  }
  if (platform === "darwin") return;
  // On other processors the runtime could not keep an agent from the machine's Unix sockets.
  if (platform !== "linux" || !["x64", "arm64"].includes(arch)) {
    const hint = "It needs Linux on x64 or arm64, or macOS. On Windows, run Rollcall in WSL 2.";
    throw unavailable(`there is none for ${platform} on ${arch}`, hint);
  }
  const missing = Object.entries(packages).flatMap(([command, name]) => (whichSync(command) ? [] : [name]));
  if (missing.length === 0) return;
  throw unavailable(
    `${missing.join(", ")} ${missing.length === 1 ? "is" : "are"} not installed`,
    `On Debian or Ubuntu, run: sudo apt-get install ${missing.join(" ")}`,
  );
}

/** The error for a sandbox whose programs are installed, and failed. */
export function cannotStart(reason: string): RollcallError {
  if (process.platform === "darwin") {
    return unavailable(
      reason,
      "On macOS it needs /usr/bin/sandbox-exec, which cannot run inside another sandbox.",
    );
  }
  return unavailable(
    reason,
    "On Linux it needs working copies of bubblewrap, socat and ripgrep, and the right to create user namespaces. " +
      "Ubuntu 24.04 gives that with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and Docker with `--privileged`.",
  );
}

/** In the sandbox root has no special rights, so it cannot write in the folders of other users. */
export function checkOwner(folder: string): void {
  if (process.platform !== "linux" || process.geteuid?.() !== 0) return;
  const { uid, gid, mode } = statSync(folder);
  if (uid === 0 || mode & 0o002 || (gid === process.getegid?.() && mode & 0o020)) return;
  throw unavailable(
    `${folder} belongs to user ${uid}, and in the sandbox root cannot write in the folders of others`,
    "Run Rollcall as that user, or give the folder to root with chown.",
  );
}
