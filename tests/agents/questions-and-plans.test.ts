import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Answers, QuestionRequest } from "@rollcall/acp-client";
import { describe, expect, it } from "vitest";
import { labFor, realEngines } from "./harness.js";
import { planTools } from "./plan-tools.js";

const engines = Object.entries(planTools).filter(([id]) => realEngines.includes(id));

describe.each(engines)("%s", (id, { planFileIn, presentPlan }) => {
  it("puts questions and plans to a person, and never to the policy", async () => {
    const lab = await labFor(id);
    const { tools } = lab.recipe;
    const asked: QuestionRequest[] = [];
    let choose: (request: QuestionRequest) => string | undefined = () => undefined;
    const onQuestion = (request: QuestionRequest): Answers | undefined => {
      asked.push(request);
      const choice = choose(request);
      return choice === undefined ? undefined : { [request.questions[0]?.id ?? ""]: choice };
    };
    const agent = await lab.connect();
    let session = await agent.newSession({ approve: "all", onQuestion });
    const play = async (...steps: Parameters<typeof lab.model.script>) => {
      const { prompt, requests } = lab.model.script(...steps);
      const result = await session.prompt(prompt).result;
      return { ...result, heard: requests.flatMap(({ toolResults }) => toolResults).join("\n") };
    };

    const question = tools.question?.("Which colour?", ["Red", "Blue"]);
    if (!question) throw new Error("The recipe has no question.");
    expect((await play({ tool: question })).heard).not.toMatch(/Red|Blue/);
    choose = () => "Blue";
    expect((await play({ tool: question })).heard).toContain("Blue");
    const colours = { text: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] };
    expect(asked.splice(0)).toMatchObject([{ kind: "question", questions: [colours] }, { kind: "question" }]);

    // The plan's file lies outside the workspace, and is written although nothing is approved.
    session.approve = "none";
    await session.setMode("plan");
    await session.setMode("plan");
    choose = () => undefined;
    const plan = "# Plan\n\nPaint it blue.\n";
    const planned = await play(({ body }) => ({ tool: tools.write(planFileIn(body), plan) }), {
      tool: presentPlan,
    });
    expect(planned.denied).toEqual([]);
    expect(asked.splice(0)).toMatchObject([{ kind: "plan", plan }]);

    const file = join(lab.workspace, "paint.txt");
    session.approve = "all";
    await play({ tool: tools.write(file, "blue") });
    expect({ mode: session.mode, written: existsSync(file) }).toEqual({ mode: "plan", written: false });

    choose = ({ questions }) => questions[0]?.options.find(({ approves }) => approves)?.id;
    const approved = await play({ tool: presentPlan }, { tool: tools.write(file, "blue") });
    expect(approved.outcome).toBe("completed");
    expect({ mode: session.mode, written: existsSync(file) }).toEqual({ mode: "default", written: true });

    await session.setMode("plan");
    choose = ({ questions }) => questions[0]?.options.find(({ label }) => label.startsWith("Reject"))?.id;
    await play(({ body }) => ({ tool: tools.write(planFileIn(body), plan) }), { tool: presentPlan });
    expect(session.mode).toBe("default");

    // The engine keeps plan mode over a resume, and does not say so.
    await session.setMode("plan");
    await play();
    await session.close();
    session = await agent.resumeSession(session.id, { approve: "all" });
    const { toolCalls } = await play({ tool: tools.write(join(lab.workspace, "later.txt"), "blue") });
    expect({ mode: session.mode, toolCalls }).toMatchObject({
      mode: "default",
      toolCalls: [{ status: "completed" }],
    });
  });
});
