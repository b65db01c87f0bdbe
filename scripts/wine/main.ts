// Runs tests/windows on Node for Windows, under Wine. Its arguments go to Node, such as --test-name-pattern.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { inChroot, installWine } from "./chroot.js";
import { installWindowsNode } from "./node.js";
import { stageTests } from "./stage.js";

// Outside the checkout: the chroot has links to `/`, which Biome follows even in an ignored folder.
const root = resolve(process.env.WINE_DIR || join(homedir(), ".cache/rollcall-wine"));
const nodeVersion = process.env.WINE_NODE || "20.20.1";
const drive = "/root/.wine/drive_c";
const nodeFolder = `${drive}/Program Files/node ${nodeVersion}`;

const prepare = `[ -e /root/booted ] || { wineboot --init 2>/dev/null && wineserver --wait && touch /root/booted; }`;

// Under Wine, Node can write to a file but not to a pipe or terminal of ours.
const test = `
  cd ${drive}/rollcall
  rm -rf ${drive}/users/root/AppData/Local/Temp/*
  wine --version
  : > log
  wine "$@" >> log 2>&1 &
  tail --lines=+1 --follow --pid=$! log
  wait $!
  status=$?
  wineserver --kill
  exit $status`;

async function run(args: string[]): Promise<number> {
  if (process.getuid?.() !== 0) throw new Error("Wine runs in a chroot, which needs root on Linux.");
  await installWine(root);
  if ((await inChroot(root, prepare, [])) !== 0) throw new Error("Wine could not set itself up.");
  await installWindowsNode(join(root, nodeFolder), nodeVersion);
  await stageTests(join(root, drive, "rollcall"));
  return inChroot(root, test, [
    `${nodeFolder}/node.exe`,
    "--test-reporter=spec",
    ...args,
    "tests/dist/all.js",
  ]);
}

try {
  process.exitCode = await run(process.argv.slice(2));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
