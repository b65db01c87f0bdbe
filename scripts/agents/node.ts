import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";

const oldestNode = "22.19";

/** The folder of a Node that every pinned agent starts on: the running one, else Node 24 in `folder`. */
export async function findNode(folder: string): Promise<string> {
  if (process.versions.node.localeCompare(oldestNode, "en", { numeric: true }) >= 0) {
    return dirname(process.execPath);
  }
  const bin = join(folder, "bin");
  if (existsSync(join(bin, "node"))) return bin;

  console.error(`Installing Node 24 into ${folder}`);
  const args = ["create", "-y", "-q", "-p", folder, "-c", "conda-forge", "nodejs=24"];
  const install = await execa("micromamba", args, { stdout: 2, stderr: "inherit", reject: false });
  if (install.failed) {
    throw new Error(
      `Some agents need Node ${oldestNode} or later, and this is ${process.versions.node}. ` +
        `Run this on a newer Node, or install micromamba so that it can fetch one.\n${install.shortMessage}`,
    );
  }
  return bin;
}
