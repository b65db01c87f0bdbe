import { once } from "node:events";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { connect as connectAgent } from "@rollcall/acp-client";
import { createPeer } from "@rollcall/acp-transport";
import { execa } from "execa";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { ConversationOptions, JoinedConversation, Runtime, ServeOptions } from "../src/index.js";
import { collect, firstEvent, rig } from "./rig.js";

const edit = { permission: { toolCallId: "e", title: "Edit", kind: "edit" } };

/** Resolves once the conversation `s` has this process for its owner. */
async function serve(runtime: Runtime, given: ConversationOptions = {}, options: ServeOptions = {}) {
  const conversation = await runtime.open("s", { engine: "scripted", ...given });
  let ended = Promise.resolve();
  await new Promise<void>((onListening, reject) => {
    ended = runtime.serve("s", { ...options, onListening });
    ended.catch(reject);
  });
  return { conversation, ended };
}

async function joinTo(runtime: Runtime, given?: ConversationOptions): Promise<JoinedConversation> {
  const joined = await runtime.join("s", given);
  if (!joined) throw new Error("There is no owner");
  return joined;
}

const addressFile = (stateDir: string) => join(stateDir, "conversations", "s.jsonl@owner", "address.json");
const addressIn = (stateDir: string) => JSON.parse(readFileSync(addressFile(stateDir), "utf8"));

describe("an owner", () => {
  it("leaves a subagent's request with a client's handler after the turn, until someone answers it", async () => {
    const subagent = { update: { sessionUpdate: "subagent_update", sessionId: "child" } };
    const asks = ["a", "b"].map((toolCallId) => ({
      permission: { ...edit.permission, toolCallId },
      wait: false,
    }));
    const { runtime, newRuntime, agent } = rig({
      prompt: [subagent, ...asks, { sleep: 1500 }, { say: "Done" }],
    });
    const { conversation } = await serve(runtime);
    const asked: { signal: AbortSignal; allow(): void }[] = [];
    const joined = await joinTo(newRuntime(), {
      onPermission: (_, { signal }) =>
        new Promise((resolve) => asked.push({ signal, allow: () => resolve("allow") })),
    });
    await joined.prompt("Go").result;
    expect(asked.map(({ signal }) => signal.aborted)).toEqual([false, false]);

    await conversation.answer(conversation.pending[0]?.id ?? "", "deny");
    await vi.waitFor(() => expect(asked.map(({ signal }) => signal.aborted)).toEqual([true, false]), 30_000);
    asked[1]?.allow();
    const choices = () => agent.received().flatMap(({ method, result }) => (method ? [] : [result]));
    await expect
      .poll(choices, { timeout: 30_000 })
      .toMatchObject([{ outcome: { optionId: "deny" } }, { outcome: { optionId: "allow" } }]);
  });

  it("runs each client's prompt under that client's policy, handlers and settings, on one agent while they fit it", async () => {
    const script = {
      capabilities: "all",
      models: ["small", "large"],
      prompt: [edit, { say: "{{answer}} {{env.COLOUR}}" }],
    } as const;
    const { runtime, newRuntime, agent, engine } = rig(script);
    const red = { env: { COLOUR: "red" } };
    const { conversation, ended } = await serve(runtime, { approve: "all", launch: red });
    const answerFor = async (given: ConversationOptions) => {
      const joined = await joinTo(newRuntime(), given);
      return (await joined.prompt("Go").result.finally(() => joined.close())).text;
    };

    expect(await answerFor({})).toBe("deny red");
    expect(await answerFor({ engine: "scripted", approve: "all", launch: red })).toBe("allow red");
    expect(await answerFor({ onPermission: () => "allow", model: "large" })).toBe("allow red");
    await expect(answerFor({ model: "absent" })).rejects.toMatchObject({ code: "invalid-option" });
    expect([agent.launches().length, conversation.session?.model]).toEqual([1, "large"]);
    expect(await answerFor({ launch: { env: { COLOUR: "blue" } } })).toBe("deny blue");

    await expect(answerFor({ launch: { tap() {} } })).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("tap"),
    });
    await expect(answerFor({ cwd: "/" })).rejects.toMatchObject({ code: "conversation-mismatch" });
    const another = newRuntime({ engines: [{ ...engine, args: ["another.js"] }] });
    await expect(another.join("s", { engine: "scripted" })).rejects.toMatchObject({
      code: "conversation-mismatch",
    });

    expect(await newRuntime().stop("s")).toBe(true);
    await ended;
    expect([agent.running(), await runtime.join("s")]).toEqual([[], undefined]);
  });

  it("goes on when a client leaves, and ends once it is idle", async () => {
    const { runtime, newRuntime, files, agent } = rig({ prompt: [edit, { say: "{{answer}}" }] });
    const { ended } = await serve(runtime, {}, { idleMs: 300 });
    const first = await joinTo(newRuntime(), { holdRequests: true });
    await first.prompt("Go").stored();
    await first.close();
    const second = await joinTo(newRuntime());
    await second.answer((await firstEvent(second.events(), "request")).request.id, "allow");
    await second.close();
    expect((await runtime.turn("s").result).text).toBe("allow");
    await ended;
    expect([files(), agent.running()]).toEqual([["s.jsonl"], []]);
  });

  it("logs a steer, and queues one that the engine cannot take under the policy of its turn", async () => {
    const stalls = {
      if: "text",
      equals: "Stall",
      steps: [{ say: "Stalling" }, { waitFor: "session/cancel" }],
    };
    const { runtime, newRuntime } = rig({
      prompt: [{ ...stalls, else: [edit, { say: "Steered: {{answer}}" }] }],
    });
    await serve(runtime);
    let said = "";
    const joined = await joinTo(newRuntime(), {
      onEvent: (event) => event.type === "text" && (said += event.text),
    });
    const turn = joined.prompt("Stall", { onPermission: () => "allow" });
    await firstEvent(joined.events(), "text");
    expect(await turn.steer("Hurry")).toBe("queued");
    expect((await runtime.status("s")).queue).toMatchObject([{ text: "Hurry" }]);
    turn.cancel();
    await vi.waitFor(() => expect(said).toBe("Steered: allow"), { timeout: 30_000 });
    expect(await firstEvent(joined.events(), "steer")).toMatchObject({ text: "Hurry", delivery: "queued" });
  });

  it("starts a new agent for a sandbox, which stays, and for a schema, which does not", async () => {
    const sandboxes: unknown[] = [];
    const { runtime, agent } = rig(
      { capabilities: "all", prompt: [{ say: "ok" }] },
      {
        connect: ({ command, args }, { sandbox }) => (
          sandboxes.push(sandbox), connectAgent({ command, args })
        ),
      },
    );
    await serve(runtime);
    const asked: ConversationOptions[] = [
      {},
      { launch: { sandbox: true } },
      {},
      { outputSchema: { type: "object" } },
      {},
    ];
    for (const given of asked) await (await joinTo(runtime, given)).prompt("Go").result;
    expect(sandboxes).toEqual([undefined, true, true, true]);
    expect(agent.running()).toHaveLength(1);
  });

  it("of another version is refused by name", async () => {
    const { runtime, stateDir } = rig();
    await serve(runtime);
    writeFileSync(addressFile(stateDir), JSON.stringify({ ...addressIn(stateDir), version: "99.0.0" }));
    await expect(runtime.join("s")).rejects.toMatchObject({
      code: "owner-version",
      hint: expect.stringContaining("sessions stop s"),
    });
  });
});

describe.skipIf(process.platform === "win32")("an owner's socket (POSIX)", () => {
  it.each([
    ["beside the log", ""],
    ["in a temporary folder, where the state folder's path is too long", "long-".repeat(30)],
  ])("is %s, for its user alone, and goes with the owner", async (_, inner) => {
    const { newRuntime, stateDir: root } = rig();
    const stateDir = join(root, inner);
    const runtime = newRuntime({ stateDir });
    const { conversation, ended } = await serve(runtime);
    const { socket } = addressIn(stateDir);
    const modes = [socket, dirname(socket), addressFile(stateDir)].map((path) => statSync(path).mode & 0o777);
    expect(modes).toEqual([0o600, 0o700, 0o600]);
    expect((await joinTo(runtime)).ownerPid).toBe(process.pid);

    const withoutToken = connect(socket);
    withoutToken.write(
      `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "prompt", params: { text: "Hi", options: {} } })}\n`,
    );
    await once(withoutToken.resume(), "close");
    expect(conversation.status.seq).toBe(0);

    await conversation.close();
    await ended;
    expect(existsSync(dirname(socket))).toBe(false);
  });

  it("refuses a call whose parameters have the wrong shape", async () => {
    const { runtime, stateDir } = rig();
    const { conversation } = await serve(runtime);
    const { socket, token } = addressIn(stateDir);
    const stream = connect(socket);
    const peer = createPeer({ input: stream, output: stream });
    await peer.request("hello", { token });
    const asked = peer.request("prompt", { text: "Hi", options: { deny: ["edit"] }, settings: {} });
    await expect(asked).rejects.toThrow("unknown key deny");
    expect(conversation.status.seq).toBe(0);
  });

  it("ends each wait with an error when its process is suspended, and the turn goes on afterwards", async () => {
    const { stateDir, engine, runtime } = rig({
      prompt: [{ say: "Working" }, { waitFor: "session/cancel" }],
    });
    const program = `
      import { createRuntime } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url).href)};
      const runtime = createRuntime(${JSON.stringify({ stateDir, engines: [engine] })});
      await runtime.open("s", { engine: "scripted" });
      await runtime.serve("s", { onListening: () => console.log("listening") });`;
    const owner = execa(process.execPath, ["--input-type=module", "--eval", program], { reject: false });
    onTestFinished(() => void owner.kill("SIGKILL"));
    await once(owner.stdout, "data");
    const joined = await joinTo(runtime);
    const turn = joined.prompt("Go");
    await firstEvent(joined.events(), "text");

    owner.kill("SIGSTOP");
    const waits = [turn.result, runtime.turn("s").result, joined.start(), runtime.join("s")];
    const reason = { code: "owner-unresponsive", hint: expect.stringContaining("suspended") };
    expect(await Promise.allSettled(waits)).toMatchObject(waits.map(() => ({ reason })));

    owner.kill("SIGCONT");
    expect(await joined.cancel()).toBe(await turn.stored());
    await runtime.stop("s");
  }, 60_000);

  it("is given up, with an error for the client, when the log is removed", async () => {
    const { runtime, pathOf, agent } = rig({ prompt: [{ say: "Working" }, { waitFor: "session/cancel" }] });
    const { ended } = await serve(runtime);
    const turn = (await joinTo(runtime)).prompt("Go", {
      onEvent: () => rmSync(pathOf("s"), { force: true }),
    });
    await expect(collect(turn)).rejects.toMatchObject({ code: "storage-failed" });
    await ended;
    expect(agent.running()).toEqual([]);
  });
});
