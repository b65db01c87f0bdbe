import { connect } from "@rollcall/acp-client";
import { connectOptions } from "@rollcall/engine-profiles";
import { expect, it } from "vitest";
import { firstEvent, rig } from "./rig.js";

const stall = { if: "text", equals: "Stall", steps: [{ say: "Stalling" }, { waitFor: "session/cancel" }] };

/** The agent is not confined. It answers with the `sandbox` option that it was started with. */
function sandboxRig() {
  return rig(
    { capabilities: "all", prompt: [{ ...stall, else: [{ say: "{{env.ASKED_FOR}}" }] }] },
    {
      async connect(profile, { sandbox = false, ...options }) {
        return connect(
          await connectOptions(profile, { ...options, env: { ASKED_FOR: JSON.stringify(sandbox) } }),
        );
      },
    },
  );
}

it("runs a queued prompt in its sandbox, although the conversation is next opened without one", async () => {
  const { open, runtime } = sandboxRig();
  const first = await open("s", { launch: { sandbox: true } });
  first.prompt("Stall");
  await firstEvent(first.events(), "text");
  const queued = first.prompt("Queued");
  queued.result.catch(() => {});
  const id = await queued.stored();
  await first.close({ keepQueue: true });

  const second = await open("s", { launch: { sandbox: false } });
  expect((await second.prompt("New").result).text).toBe("false");
  expect((await runtime.turn("s", { id }).result).text).toBe("true");
});

it("keeps the sandbox of a prompt ahead in the queue, although that one is cancelled", async () => {
  const conversation = await sandboxRig().open();
  const running = conversation.prompt("Stall");
  await firstEvent(conversation.events(), "text");
  const confining = conversation.prompt("Confine", { settings: { launch: { sandbox: true } } });
  const following = conversation.prompt("Follow");
  confining.cancel();
  running.cancel();
  expect((await following.result).text).toBe("true");
});

it("stores the sandbox of a conversation that has had no prompt", async () => {
  const { open } = sandboxRig();
  const first = await open("s", { launch: { sandbox: true } });
  await first.start();
  await first.close();
  expect((await (await open()).prompt("First").result).text).toBe("true");
});
