import type { Step } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { bridged, sessionId } from "./support/editor.js";

it("answers `cancelled` after a cancel, whatever the engine does, and only for that turn", async () => {
  const endings: Step[] = [
    { error: { code: -32603, message: "Aborted" } },
    { result: { stopReason: "end_turn" } },
    { exit: 1 },
  ];
  const cancelled = endings.map((ending): Step[] => [{ waitFor: "session/cancel" }, ending]);
  const { editor } = bridged({
    ignore: ["cancel"],
    prompt: [...cancelled.slice(0, 2), [{ say: "Hi" }], ...cancelled.slice(2)],
  });
  await editor.open();
  async function promptAndCancel() {
    const turn = editor.prompt();
    editor.send({ method: "session/cancel", params: { sessionId } });
    return (await turn).result;
  }
  expect(await promptAndCancel()).toEqual({ stopReason: "cancelled" });
  expect(await promptAndCancel()).toEqual({ stopReason: "cancelled" });
  expect((await editor.prompt()).result).toEqual({ stopReason: "end_turn" });
  expect(await promptAndCancel()).toEqual({ stopReason: "cancelled" });
});

it("answers a line that is not JSON, and JSON that is no request", async () => {
  const { editor } = bridged({});
  editor.streams.input.write('{"jsonrpc":\n{"jsonrpc":"2.0","id":7}\n');
  await editor.open();
  expect(editor.frames.slice(0, 2)).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 7, error: { code: -32600 } },
  ]);
});
