// What the tests and the cluster share: an agent, a repository, and workers that are real commands.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const builtCli = fileURLToPath(new URL("../../apps/cli/dist/rollcall.js", import.meta.url));
export const plantedKey = "planted-4fK9xQ2mZ7vB1nR8sT3wL6yH";

/**
 * An agent in sh, since the start of a second Node would be much of a small task's cost. It runs its prompt as a shell
 * line, which must need no escape in JSON. Then it tells its key, as a careless agent might.
 */
const agent = String.raw`
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while IFS= read -r line; do
  id=@{line#*\"id\":}; id=@{id%%[,\}]*}
  case $line in
    *'"method":"initialize"'*) answer '{"protocolVersion":1,"agentCapabilities":{}}' ;;
    *'"method":"session/new"'*) answer '{"sessionId":"s"}' ;;
    *'"method":"session/prompt"'*)
      prompt=@{line#*\"text\":\"}
      (eval "@{prompt%%\"*}") </dev/null >&2
      printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"My key is %s"}}}}\n' "$AGENT_API_KEY"
      answer '{"stopReason":"end_turn"}' ;;
  esac
done`.replaceAll("@{", "${");

/** Makes a repository with one commit, and gives a function that runs git in it. */
export function createRepository(root: string): (...args: string[]) => string {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: root, encoding: "utf8" });
  mkdirSync(join(root, "part"), { recursive: true });
  writeFileSync(join(root, "part", "note.txt"), "First\n");
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--message=First");
  return git;
}

export interface Command {
  pid: number;
  stdout(): string;
  /** Both streams. */
  output(): string;
  exitCode: Promise<number | null>;
  signal(signal: NodeJS.Signals): void;
}

/** A machine is a home folder, and perhaps a network. Only one that is to work has the engine `shell`. */
export class Machine {
  readonly home: string;
  readonly #program: readonly string[];
  readonly #env: NodeJS.ProcessEnv;
  readonly #commands: Command[] = [];

  constructor(
    home: string,
    queue: string,
    { cli = builtCli, works = false, prefix = [] as readonly string[] } = {},
  ) {
    this.home = home;
    this.#program = [...prefix, process.execPath, cli];
    mkdirSync(join(home, "rollcall"), { recursive: true });
    const engines = { shell: { command: "sh", args: ["-c", agent], env: { AGENT_API_KEY: plantedKey } } };
    writeFileSync(join(home, "config.json"), JSON.stringify(works ? { engines } : {}));
    const rollcall = {
      ROLLCALL_HOME: join(home, "rollcall"),
      ROLLCALL_QUEUE: queue,
      ROLLCALL_API_KEY: plantedKey,
    };
    this.#env = { PATH: process.env.PATH, HOME: home, ...rollcall };
  }

  start(...args: string[]): Command {
    const config = ["--config", join(this.home, "config.json")];
    const [program = "", ...rest] = [...this.#program, ...args, ...config];
    const child = spawn(program, rest, { cwd: this.home, env: this.#env, stdio: ["ignore", "pipe", "pipe"] });
    let [stdout, output] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text: string) => (stdout += text));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => (output += text));
    const command: Command = {
      pid: child.pid ?? 0,
      stdout: () => stdout,
      output: () => output,
      exitCode: once(child, "close").then(([code]) => code as number | null),
      signal: (signal) => void child.kill(signal),
    };
    this.#commands.push(command);
    return command;
  }

  async run(...args: string[]): Promise<{ code: number | null; stdout: string; output: string }> {
    const command = this.start(...args);
    return { code: await command.exitCode, stdout: command.stdout(), output: command.output() };
  }

  async startWorker(...flags: string[]): Promise<Command> {
    const worker = this.start("worker", "--engine", "shell", ...flags);
    const failure = worker.exitCode.then(() => Promise.reject(new Error(worker.output())));
    await Promise.race([until(() => worker.output().includes("is ready")), failure]);
    return worker;
  }

  /** The folders of tasks and of workers, and the processes that work in this machine's home. */
  leftovers(): string[] {
    const state = join(this.home, "rollcall", "state");
    const inside = (folder: string) =>
      existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
    const isOurs = (pid: string) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${this.home}\0`);
      } catch {
        return false;
      }
    };
    const processes = readdirSync("/proc").filter(isOurs);
    return [...inside(join(state, "tasks")), ...inside(join(state, "workers")).flatMap(inside), ...processes];
  }

  async killAll(): Promise<void> {
    for (const command of this.#commands) command.signal("SIGKILL");
    await Promise.all(this.#commands.map(({ exitCode }) => exitCode));
  }
}

export async function until(isSo: () => unknown, timeoutMs = 120_000): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  while (!(await isSo())) {
    if (Date.now() > deadline) throw new Error(`This did not come true: ${String(isSo)}`);
    await sleep(100);
  }
}
