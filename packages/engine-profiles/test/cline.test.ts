import { expect, it } from "vitest";
import { cline } from "../src/index.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

const commands = (...lines: unknown[]) => ({
  title: "run_commands: …",
  kind: "execute",
  rawInput: { commands: lines },
});
const patch = (input: string) => ({ title: "apply_patch: …", kind: "other", rawInput: { input } });

it("judges each command of a call by itself, and each file of a patch", async () => {
  const cases = [
    ["allow", commands("echo a", "echo 'b c'")],
    ["allow", commands({ command: "echo", args: ["a; rm b"] })],
    ["deny", commands("echo a", "rm b")],
    // Read as one script, the `rm` would be part of a text.
    ["deny", commands("echo <<END", "rm b", "END")],
    ["deny", commands("echo '", "rm b\n'")],
    ["deny", commands("echo a", { unknown: "rm b" })],
    ["allow", patch("*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch")],
    ["deny", patch("*** Begin Patch\n*** Update File: a.txt\n*** Move to: ../b.txt\n*** End Patch")],
    ["deny", { title: "spawn_agent: …", kind: "think", rawInput: { task: "Tidy up" } }],
  ] as const;
  const prompt = cases.map(([, call], index) => ({ permission: { toolCallId: `t${index}`, ...call } }));
  const { agent } = await scriptedEngine(cline, { prompt });
  const { events } = await runTurn(
    await agent.newSession({ approve: { allow: ["edits", "execute:echo *"] } }),
  );
  const decisions = events.flatMap((event) => (event.type === "permission" ? event.decision : []));
  expect(decisions).toEqual(cases.map(([decision]) => decision));
});
