import { spawn } from "node:child_process";
import { hostMarker } from "./marker.js";

/**
 * Each line from the host is the list of groups to kill should the pipe end, which it does however the host
 * dies. Where there is a /proc, the marker then finds what has left those groups.
 */
const SCRIPT = `
groups=
while read -r line; do
  [ "$line" = dismissed ] && exit
  groups=$line
done
for group in $groups; do kill -s KILL -- "-$group"; done
for pass in 1 2; do
  for file in $(grep -lsF -e "$1" /proc/[0-9]*/environ); do
    file=\${file#/proc/}
    kill -s KILL "\${file%/environ}"
  done
done`;

export interface Watchdog {
  watch(groups: Iterable<number>): void;
  dismiss(): void;
}

/** One idle shell that outlives a host killed with SIGKILL just long enough to end its children. */
export function startWatchdog(): Watchdog | undefined {
  try {
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "rollcall-watchdog", hostMarker], {
      cwd: "/",
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    shell.on("error", () => {}).unref();
    shell.stdin.on("error", () => {});
    return {
      watch: (groups) => shell.stdin.write(`${[...groups].join(" ")}\n`),
      dismiss: () => shell.stdin.end("dismissed\n"),
    };
  } catch {
    // An image without a shell still runs agents, and is guarded against all but SIGKILL.
    return undefined;
  }
}
