import { createTemporaryFolder } from "@rollcall/helpers";
import { Chat } from "../chat/chat.js";
import type { SessionFlags } from "../launch/flags.js";
import { planLaunch, withChosenConversation, withHost } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import type { Invocation } from "../program/types.js";
import { readsAsPrompt } from "../run/prompt.js";

export async function chat(given: Invocation<SessionFlags>): Promise<number> {
  const setup = await readSetup(given.flags);
  const [first, second] = given.operands;
  const hasNoTarget = first !== undefined && second === undefined && readsAsPrompt(setup, first, given);
  const [name, firstMessage] = hasNoTarget ? [undefined, first] : [first, second];
  const invocation = await withChosenConversation(setup, name, given);
  const { flags } = invocation;
  const plan = await planLaunch(setup, name, invocation, "chat");
  const kept = flags.session !== undefined;
  // A chat with no name has a log too while it lasts, to come back by if its agent dies.
  const folder = kept ? undefined : createTemporaryFolder("rollcall-chat-");
  const named = { name: flags.session ?? "chat", stateDir: folder?.path ?? setup.stateDir };
  try {
    return await withHost(plan, (launch) => new Chat({ ...launch, named, kept }).run(firstMessage));
  } finally {
    await folder?.remove();
  }
}
