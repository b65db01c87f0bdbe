import { expect, it } from "vitest";
import { labFor, skipUnlessReal } from "./harness.js";

it("moves a chat from Kimi to Grok with /engine, at the same endpoint and under the same name", async (context) => {
  for (const id of ["kimi", "grok"]) skipUnlessReal(id, context);
  const lab = await labFor("kimi", context);
  const [first, second, third] = [
    lab.model.script({ text: "The first answer is amber" }),
    lab.model.script({ text: "The second answer is blue" }),
    lab.model.script({ text: "The third answer is cyan" }),
  ];
  const input = `${first.prompt}\n/engine grok\n${second.prompt}\n`;
  const chat = await lab.cli(["chat", "kimi", "--session", "s", ...lab.endpointFlags], { input });
  expect(chat, chat.stderr).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/amber\n.*blue$/) });
  expect(JSON.stringify(second.requests.map(({ body }) => body))).toContain("The first answer is amber");

  const later = await lab.cli(["run", third.prompt, "--continue"]);
  expect(later, later.stderr).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("by resume") });
  const { stdout } = await lab.cli(["sessions", "show", "s", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    turns: [{ engine: "kimi" }, { engine: "grok" }, { engine: "grok" }],
  });
});
