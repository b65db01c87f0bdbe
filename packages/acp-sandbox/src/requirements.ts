import { existsSync } from "node:fs";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-transport";

/** The programs that the sandbox needs on Linux, and the package that has each. */
const packages = { bwrap: "bubblewrap", socat: "socat", rg: "ripgrep", bash: "bash" };

const unavailable = (reason: string, hint: string) =>
  new RollcallError("sandbox-unavailable", `The sandbox cannot start: ${reason}`, { hint });

/** Throws if this machine plainly has no sandbox. */
export function checkRequirements(): void {
  const { platform, arch } = process;
  if (platform === "darwin") return;
  // On other processors the runtime could not keep an agent from the machine's Unix sockets.
  if (platform !== "linux" || !["x64", "arm64"].includes(arch)) {
    const hint = "It needs Linux on x64 or arm64, or macOS. On Windows, run Rollcall in WSL 2.";
    throw unavailable(`there is none for ${platform} on ${arch}`, hint);
  }
  const missing = Object.entries(packages).flatMap(([command, name]) => (isInstalled(command) ? [] : [name]));
  if (missing.length === 0) return;
  throw unavailable(
    `${missing.join(", ")} ${missing.length === 1 ? "is" : "are"} not installed`,
    `On Debian or Ubuntu, run: sudo apt-get install ${missing.join(" ")}`,
  );
}

/** The error for a sandbox whose programs are installed, and failed. */
export function cannotStart(reason: string): RollcallError {
  return unavailable(
    reason,
    "On Linux it needs working copies of bubblewrap, socat and ripgrep, and the right to create user namespaces. " +
      "Ubuntu 24.04 gives that with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and Docker with `--privileged`.",
  );
}

/** The runtime looks on PATH and nowhere else. */
function isInstalled(command: string): boolean {
  return (process.env.PATH ?? "").split(":").some((folder) => existsSync(join(folder, command)));
}
