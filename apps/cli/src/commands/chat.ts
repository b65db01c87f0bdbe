import { createTemporaryFolder } from "@rollcall/acp-transport/internal";
import { Chat } from "../chat/chat.js";
import type { SessionFlags } from "../launch/flags.js";
import { planLaunch, withHost } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import type { Invocation } from "../program/types.js";
import { createRenderer } from "../render/create-renderer.js";

export async function chat(invocation: Invocation<SessionFlags>): Promise<number> {
  const { flags, operands } = invocation;
  const setup = await readSetup(flags);
  const plan = await planLaunch(setup, operands[0], invocation, "chat");
  const renderer = await createRenderer("text", { cwd: flags.cwd });
  const kept = flags.session !== undefined;
  // A chat with no name has a log too while it lasts, to come back by if its agent dies.
  const folder = kept ? undefined : createTemporaryFolder("rollcall-chat-");
  const named = { name: flags.session ?? "chat", stateDir: folder?.path ?? setup.stateDir };
  try {
    return await withHost(plan, (launch) => new Chat({ ...launch, named, kept, renderer }).run());
  } finally {
    await folder?.remove();
  }
}
