import { connect } from "@rollcall/acp-client";
import { engines } from "@rollcall/engine-profiles";
import { expect, it, onTestFinished } from "vitest";
import { type EngineLab, labFor, skipUnlessReal } from "./harness.js";

/** A lab tries what is on record as broken. A user's program does not. */
async function connectAsUser(lab: EngineLab) {
  const options = await lab.connectOptions();
  const { broken } = engines.find(({ id }) => id === lab.profile.id)?.dialect ?? {};
  const agent = await connect({ ...options, dialect: { ...options.dialect, broken } });
  onTestFinished(() => agent.close());
  return agent;
}

it("grok gets the instructions of a resumed session, and refuses a server that it cannot use", async (test) => {
  skipUnlessReal("grok", test);
  const lab = await labFor("grok");
  const agent = await connectAsUser(lab);
  const first = await agent.newSession();
  await first.prompt(lab.model.script().prompt).result;
  await first.close();

  const resumed = await agent.resumeSession(first.id, { instructions: "Answer in Latin." });
  const { prompt, requests } = lab.model.script();
  await resumed.prompt(prompt).result;
  expect(requests.at(-1)?.body).toContain("Answer in Latin.");

  const mcpServers = [{ name: "old", type: "sse", url: lab.model.origin } as const];
  await expect(agent.newSession({ mcpServers })).rejects.toMatchObject({ code: "unsupported" });
});

it("cline refuses an image, which its model would never see", async (test) => {
  skipUnlessReal("cline", test);
  const lab = await labFor("cline");
  const session = await (await connectAsUser(lab)).newSession();
  const attachments = [{ type: "image", mimeType: "image/gif", data: btoa("GIF89a") } as const];
  await expect(session.prompt("Look.", { attachments }).result).rejects.toMatchObject({
    code: "unsupported",
  });
});

it("pi opens no session while that would end a turn", async (test) => {
  skipUnlessReal("pi", test);
  const lab = await labFor("pi");
  const agent = await lab.connect();
  const { prompt, requests } = lab.model.script({ stall: "Thinking" });
  const turn = (await agent.newSession()).prompt(prompt);
  await expect.poll(() => requests, { timeout: 60_000 }).toHaveLength(1);

  await expect(agent.newSession()).rejects.toMatchObject({ code: "unsupported" });
  expect(requests[0]?.isOpen()).toBe(true);
  turn.cancel();
  await turn.result;
  await agent.newSession();
});
