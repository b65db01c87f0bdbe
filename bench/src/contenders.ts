import { deepStrictEqual, strictEqual } from "node:assert";
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { connectOptions, engines } from "@rollcall/engine-profiles";
import type { Assignment } from "./assignment.js";
import { expectedOf, type Job } from "./job.js";
import type { Contender } from "./measure.js";

export const fromDist = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
export const cli: string = fromDist("../../apps/cli/dist/rollcall.js");

export function agentFor({ shape, count, size }: Job): { command: string; args: string[] } {
  return { command: process.execPath, args: [fromDist("programs/agent.js"), shape, `${count}`, `${size}`] };
}

function counting(program: string, job: Job, reader?: Assignment["reader"]): Contender {
  return {
    argv: [fromDist(`programs/${program}.js`), JSON.stringify({ ...job, ...agentFor(job), reader })],
    check: (stdout) => deepStrictEqual(JSON.parse(stdout), expectedOf(job)),
  };
}

function printing(argv: string[], job: Job): Contender {
  return { argv, check: (stdout) => strictEqual(stdout.length, expectedOf(job).characters + "\n".length) };
}

export const floor = (job: Job): Contender => counting("floor", job);
export const handler = (job: Job): Contender => counting("library", job, "handler");
export const library = (job: Job): Contender => counting("library", job, "loop");
export const slowReader = (job: Job): Contender => counting("library", job, "slow-loop");
export const sdk = (job: Job): Contender => ({
  ...counting("sdk", job),
  refusal: /MessageTooLargeError/,
  slow: true,
});

export function command(job: Job): Contender {
  const agent = agentFor(job);
  return printing([cli, "run", "Go", "--format", "quiet", "--", agent.command, ...agent.args], job);
}

/** The start of a command line of acpx for this agent. */
export function acpxFor({ command, args = [] }: { command: string; args?: readonly string[] }): string[] {
  const line = [command, ...args].map((word) => JSON.stringify(word)).join(" ");
  return [
    realpathSync(fromDist("../../.agents/node_modules/.bin/acpx")),
    "--format",
    "quiet",
    "--agent",
    line,
  ];
}

export function acpx(job: Job): Contender {
  return { ...printing([...acpxFor(agentFor(job)), "exec", "Go"], job), slow: true };
}

const realEngines = engines.filter(({ source }) => source === "measured");

function checkAnswers(stdout: string): void {
  const answers: ({ protocolVersion?: number } | null)[] = JSON.parse(stdout);
  deepStrictEqual(
    answers.map((answer) => answer?.protocolVersion),
    realEngines.map(() => 1),
  );
}

export function rollCall(): Contender {
  return { argv: [cli, "probe", "--json", ...realEngines.map(({ id }) => id)], check: checkAnswers };
}

/** The agents start as their profiles say, so that both sides wait for the same work. */
export async function handshakes(stateDir: string): Promise<Contender> {
  const options = await Promise.all(realEngines.map((engine) => connectOptions(engine, { stateDir })));
  const agents = options.map(({ command, args, env }) => ({ command, args, env }));
  return { argv: [fromDist("programs/handshakes.js"), JSON.stringify(agents)], check: checkAnswers };
}
