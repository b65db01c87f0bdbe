import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { Step } from "@rollcall/acp-testkit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkLineLengths, withLineLengths } from "../src/remote/pipe.js";
import { failureOf, patiently, scratch } from "./support/scratch.js";
import { scriptedEngine, startHost } from "./support/start-host.js";

const workerFile = fileURLToPath(new URL("../dist/worker.js", import.meta.url));
const mebibyte = 2 ** 20;

/** A prefix that relays to a worker, with this change to each piece of its output. It notes the worker's pid. */
function relay(change = "text") {
  const pidFile = join(scratch(), "pid");
  const program = `
    const worker = require("node:child_process").spawn(process.execPath, [${JSON.stringify(workerFile)}]);
    require("node:fs").writeFileSync(${JSON.stringify(pidFile)}, String(worker.pid));
    console.log("Welcome to the host");
    process.stdin.pipe(worker.stdin);
    worker.stdout.setEncoding("utf8").on("data", (text) => process.stdout.write(${change}));
    worker.on("exit", () => process.exit());`;
  return {
    prefix: [process.execPath, "--eval", program, "--"],
    pid: () => Number(readFileSync(pidFile, "utf8")),
  };
}

describe("something else that prints to the worker's stdout", () => {
  it.for([
    ["breaks a frame", '"MIDtick\\nDLE"'],
    ["leaves a frame valid", '"MID.DLE"'],
  ])("fails the turn when it %s", async ([, changed]) => {
    const host = await startHost({ prefix: relay(`text.replace("MIDDLE", ${changed})`).prefix });
    const agent = await host.connect(scriptedEngine({ prompt: [{ say: "MIDDLE" }] }).engine);
    const error = await failureOf((await agent.newSession()).prompt("Go").result);
    expect(error).toMatchObject({ code: "protocol", hint: expect.stringContaining("background job") });
  });

  it("is noticed wherever it lands, and however the bytes are cut", async () => {
    const frames = fc.array(fc.string({ unit: "grapheme" }), { minLength: 1, maxLength: 4 });
    const stray = fc.constantFrom("", ".", "tick\n", "7");
    const property = fc.asyncProperty(
      frames,
      stray,
      fc.nat(),
      fc.integer({ min: 1, max: 40 }),
      async (texts, extra, place, size) => {
        let written = "";
        const output = withLineLengths(
          new Writable({ write: (chunk, _, done) => ((written += chunk), done()) }),
        );
        for (const text of texts) output.write(`${JSON.stringify({ text })}\n`);
        await new Promise((resolve) => output.end(resolve));
        const clean = Buffer.from(written);
        const at = place % clean.length;
        const bytes = Buffer.concat([clean.subarray(0, at), Buffer.from(extra), clean.subarray(at)]);

        const input = new PassThrough();
        let damaged = false;
        checkLineLengths(input, () => (damaged = true));
        input.emit("data", Buffer.from('Welcome\n{"bytes":6,"a":1}\r\n'));
        for (let from = 0; from < bytes.length; from += size)
          input.emit("data", bytes.subarray(from, from + size));
        expect(damaged).toBe(extra !== "");
      },
    );
    await fc.assert(property, { seed: 12, numRuns: 300 });
  });
});

it("passes a message of 64 MiB, and fails only the call whose message is past the limit", async () => {
  const host = await startHost();
  const agent = await host.connect(
    scriptedEngine({ prompt: [{ flood: 1, text: "x", times: 64 * mebibyte }] }).engine,
  );
  const session = await agent.newSession();
  const tooLarge = Array.from({ length: 257 }).fill("x".repeat(mebibyte));
  expect((await failureOf(agent.request("_large", tooLarge))).code).toBe("frame-too-large");

  let length = 0;
  const turn = session.prompt("Go", { collect: false });
  for await (const event of turn) if (event.type === "text") length += event.text.length;
  expect(length).toBe(64 * mebibyte);
});

it("holds an agent back by the bytes of its diffs", async () => {
  const content = [{ type: "diff", path: "/a", newText: "x".repeat(256 * 1024) }];
  const edit: Step = { update: { sessionUpdate: "tool_call", toolCallId: "t", title: "Edit", content } };
  const host = await startHost();
  let frames = 0;
  const engine = scriptedEngine({ prompt: [{ repeat: 60, steps: [edit, { say: "." }] }] }).engine;
  const agent = await host.connect(engine, { tap: () => frames++ });
  const turn = (await agent.newSession()).prompt("Go", { onEvent: () => new Promise(() => {}) });
  await expect.poll(() => frames, patiently).toBeGreaterThan(5);
  // A whole turn of another agent gives this one time to run ahead.
  await (await (await host.connect(scriptedEngine().engine)).newSession()).prompt("Go").result;
  expect(frames).toBeLessThan(20);
  turn.cancel();
  await turn.result;
});

it("ends an agent that floods after a cancel, without waiting for the time limit", async () => {
  const host = await startHost();
  const { engine } = scriptedEngine({
    ignore: ["cancel"],
    prompt: [{ flood: 2000, text: "x", times: 65_536 }],
  });
  const agent = await host.connect(engine, { timeouts: { cancelMs: 0 } });
  const turn = (await agent.newSession()).prompt("Go", { onEvent: () => turn.cancel() });
  const { outcome, text } = await turn.result;
  expect(outcome).toBe("cancelled");
  expect(text.length).toBeLessThan(32 * mebibyte);
  expect((await agent.closed).message).toContain("kept writing after a cancel");
});

describe("the copy of an attachment", () => {
  async function attach(prompt: Step[]) {
    const { prefix, pid } = relay();
    const { scripted, engine } = scriptedEngine({ prompt });
    const session = await (await (await startHost({ prefix })).connect(engine)).newSession();
    const path = join(scratch({ "a.txt": "A" }), "a.txt");
    const { result } = session.prompt("Go", { attachments: [{ type: "file", path }] });
    await expect.poll(() => scripted.received("session/prompt"), patiently).toHaveLength(1);
    const [uri = ""] = /file:[^"]*/.exec(JSON.stringify(scripted.received("session/prompt"))) ?? [];
    return { result, pid, copy: fileURLToPath(uri) };
  }

  it("is removed when its turn ends", async () => {
    const { result, copy } = await attach([{ say: "Done" }]);
    await result;
    expect(existsSync(dirname(copy))).toBe(false);
  });

  it.skipIf(process.platform === "win32")(
    "is removed, with the worker's folder, when the worker is killed",
    async () => {
      const { result, pid, copy } = await attach([{ hang: true }]);
      expect(readFileSync(copy, "utf8")).toBe("A");
      process.kill(pid(), "SIGKILL");
      await failureOf(result);
      await expect.poll(() => existsSync(dirname(dirname(copy))), patiently).toBe(false);
    },
  );
});
