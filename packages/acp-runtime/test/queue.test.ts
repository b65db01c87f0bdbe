import { describe, expect, it } from "vitest";
import { collect, firstEvent, rig } from "./rig.js";

const edit = { permission: { toolCallId: "e", title: "Edit", kind: "edit" } };
const editing = [edit, { say: "{{text}}: {{answer}}" }];
const stalling = [
  { if: "text", equals: "Stall", steps: [{ say: "Stalling" }, { waitFor: "session/cancel" }], else: editing },
];
const colours = {
  type: "object",
  required: ["colour"],
  properties: { colour: { type: "string", enum: ["red", "blue"] } },
};
const asking = [
  {
    request: "elicitation/create",
    params: { sessionId: "{{sessionId}}", mode: "form", message: "Which?", requestedSchema: colours },
  },
  { say: "{{answer}}" },
];

describe("an open request", () => {
  it("is data until its first answer, and is denied when the time is up or withdrawn by a cancel", async () => {
    const { open, runtime } = rig({ prompt: editing });
    const conversation = await open("s", { holdRequests: true });
    const nextRequest = async () =>
      (await firstEvent(conversation.events({ after: conversation.status.seq }), "request")).request;

    const turn = conversation.prompt("One");
    const { id } = await nextRequest();
    const pending = [
      {
        id,
        kind: "permission",
        turnId: await turn.stored(),
        call: { title: "Edit" },
        expiresAt: expect.any(String),
      },
    ];
    expect(conversation.pending).toMatchObject(pending);
    expect(await runtime.status("s")).toMatchObject({ state: "waiting", pending });
    await expect(conversation.answer(id, "maybe")).rejects.toMatchObject({ code: "invalid-option" });
    const answers = await Promise.allSettled([
      conversation.answer(id, "allow"),
      conversation.answer(id, "deny"),
    ]);
    expect(answers).toMatchObject([{ status: "fulfilled" }, { reason: { code: "request-not-found" } }]);
    expect((await turn.result).text).toBe("One: allow");

    const unanswered = conversation.prompt("Two", { answerTimeoutMs: 1 });
    expect(await collect(unanswered)).toContainEqual(
      expect.objectContaining({ decision: "deny", by: "timeout" }),
    );

    const cancelled = conversation.prompt("Three");
    await nextRequest();
    expect(await conversation.cancel()).toBe(await cancelled.stored());
    expect(conversation.status).toMatchObject({ state: "idle", pending: [] });
  });

  it("takes text for a question, checks it, and withdraws it from a handler that was slower", async () => {
    let withdrawn: AbortSignal | undefined;
    const conversation = await rig({ prompt: asking }).open("s", {
      onQuestion: (_question, { signal }) => new Promise(() => (withdrawn = signal)),
    });
    const turn = conversation.prompt("Ask");
    const { request } = await firstEvent(conversation.events(), "request");
    await expect(conversation.answer(request.id, "green")).rejects.toMatchObject({
      hint: expect.stringContaining("red | blue"),
    });
    await conversation.answer(request.id, "blue");
    expect((await turn.result).text).toContain('"colour":"blue"');
    expect(withdrawn?.aborted).toBe(true);
  });
});

describe("the queue", () => {
  it("gives each prompt its own policy and handlers, refuses one too many, and drains on close", async () => {
    const { open, agent } = rig({ prompt: editing }, { maxQueue: 3 });
    const conversation = await open("s", { approve: "none" });
    const turns = [
      conversation.prompt("A", { approve: "all" }),
      conversation.prompt("B"),
      conversation.prompt("C", { onPermission: () => "allow" }),
      conversation.prompt("D"),
    ];
    await expect(conversation.prompt("E").stored()).rejects.toMatchObject({ code: "queue-full" });
    expect(conversation.status.queue.map(({ text }) => text)).toEqual(["A", "B", "C", "D"]);
    const closed = conversation.close({ drain: true });
    await expect(conversation.prompt("F").result).rejects.toMatchObject({ code: "closed" });
    await closed;
    const results = await Promise.all(turns.map(({ result }) => result));
    expect(results.map(({ text }) => text)).toEqual(["A: allow", "B: deny", "C: allow", "D: deny"]);
    expect(agent.launches()).toHaveLength(1);
  });

  it("outlives its process: what waited runs as it was asked for, and what ran does not run again", async () => {
    const { open, runtime, log, writeLog, prompts, agent } = rig({
      capabilities: "all",
      models: ["small", "large"],
      prompt: stalling,
    });
    const conversation = await open();
    conversation.prompt("Stall");
    await firstEvent(conversation.events(), "text");
    conversation.prompt("Allowed", { approve: "all", settings: { model: "large" } });
    conversation.prompt(`With a key: ghp_${"a1".repeat(18)}`);
    conversation.prompt("Denied");
    conversation.prompt("With a variable", { settings: { launch: { env: { COLOUR: "red" } } } });
    writeLog(log(), "crashed");
    await runtime.fork("crashed", "fork", { replay: true });
    await conversation.close();

    expect((await runtime.status("fork")).queue).toEqual([]);
    expect(await runtime.status("crashed")).toMatchObject({ state: "stopped", queue: { length: 4 } });
    const recovered = await open("crashed");
    const ends = (await collect(recovered.events({ until: "idle" }))).filter(
      (event) => event.type === "turn-ended",
    );
    const refused = (need: string) => ({
      outcome: "failed",
      error: { code: "prompt-not-recovered", message: expect.stringContaining(need) },
    });
    expect(ends).toMatchObject([{ outcome: "interrupted" }, refused("credential"), refused("env"), {}, {}]);
    expect((await runtime.read("crashed")).turns.map(({ entries }) => entries.at(-1))).toMatchObject([
      { text: "Stalling" },
      { text: expect.stringMatching(/Allowed: allow$/) },
      { text: "Denied: deny" },
    ]);
    expect(prompts()).toHaveLength(3);
    expect(agent.received("session/set_config_option")).toMatchObject([{ params: { value: "large" } }]);
  });

  it("can be kept on close, with its attachments", async () => {
    const { open, agent, files, log } = rig({ capabilities: "all", prompt: stalling });
    const first = await open();
    const running = first.prompt("Stall");
    const kept = first.prompt("Look", {
      attachments: [{ type: "resource", uri: "memo:1", text: "The contents" }],
    });
    await firstEvent(first.events(), "text");
    await first.close({ keepQueue: true });
    expect((await running.result).outcome).toBe("cancelled");
    await expect(kept.result).rejects.toMatchObject({ code: "closed" });

    await (await open()).close({ drain: true });
    expect(JSON.stringify(agent.received("session/prompt")[1])).toContain("The contents");
    expect(files()).toEqual(["s.jsonl"]);
    expect(log()).not.toContain("The contents");
  });
});
