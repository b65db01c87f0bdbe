// Runs the tests in tests/agents, or with `--exec COMMAND...` any command, where the pinned real agents
// are on PATH, the home folder is a throwaway one, and the network is loopback alone.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { installPacked } from "../release/tarballs.js";
import { root } from "../workspace/packages.js";
import { installAgents } from "./install.js";
import { loopbackOnly } from "./network.js";
import { findNode } from "./node.js";

const folder = join(root, ".agents");
const vitest = [
  "node",
  join(root, "node_modules/vitest/vitest.mjs"),
  "run",
  "--root",
  join(root, "tests/agents"),
];
const inherited =
  /^(CI|GITHUB_ACTIONS|LANG|LC_.*|TERM|COLORTERM|(NO|FORCE)_COLOR|TMPDIR|TZ|USER|SHELL|AGENTS_.*)$/;

/** Only the canary's test needs the packages installed from their tarballs. */
function runsCanary(args: string[]): boolean {
  const [first] = args;
  const everyFile = first === undefined || (first.startsWith("-") && first !== "--exec");
  return everyFile || args.some((arg) => arg.includes("canary"));
}

async function run(args: string[], home: string): Promise<number> {
  const command = args[0] === "--exec" ? args.slice(1) : [...vitest, ...args];
  if (command.length === 0) throw new Error("--exec needs a command.");
  const [file = "", ...prefix] = await loopbackOnly();
  const nodeBin = await findNode(join(folder, "node"));
  const agentBins = await installAgents(folder, home, nodeBin);
  const packed = runsCanary(args) ? join(home, "packed") : undefined;
  if (packed) await installPacked(packed);
  const { exitCode } = await execa(file, [...prefix, ...command], {
    stdio: "inherit",
    reject: false,
    extendEnv: false,
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name))),
      HOME: home,
      AGENTS_PACKED: packed,
      PATH: [...agentBins, nodeBin, process.env.PATH].join(delimiter),
    },
  });
  return exitCode ?? 1;
}

const home = mkdtempSync(join(tmpdir(), "rollcall-home-"));
try {
  process.exitCode = await run(process.argv.slice(2), home);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  rmSync(home, { recursive: true, force: true });
}
