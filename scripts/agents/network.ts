import { execa } from "execa";

/** The arguments that, put before a command, run it in a network of loopback alone. */
export async function loopbackOnly(): Promise<string[]> {
  const asRoot = process.getuid?.() === 0 ? [] : ["-r"];
  const script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';
  const args = [...asRoot, "-n", "sh", "-c", script, "--"];
  const trial = await execa("unshare", [...args, "true"], { reject: false });
  if (trial.failed) {
    throw new Error(
      "The real agents run in a network of loopback alone, which needs Linux with unshare (util-linux), " +
        `ip (iproute2) and the right to create namespaces.\n${trial.stderr || trial.shortMessage}`,
    );
  }
  return ["unshare", ...args];
}
