import { createTemporaryFolder } from "@rollcall/helpers";
import { Chat } from "../chat/chat.js";
import { runtimeOf } from "../conversations/choose.js";
import type { SessionFlags } from "../launch/flags.js";
import { readLaunch, withRecording } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import type { Invocation } from "../program/types.js";
import { readsAsPrompt } from "../run/prompt.js";

export async function chat(given: Invocation<SessionFlags>): Promise<number> {
  const setup = await readSetup(given.flags);
  const [first, second] = given.operands;
  const hasNoTarget = first !== undefined && second === undefined && readsAsPrompt(setup, first, given);
  const [name, firstMessage] = hasNoTarget ? [undefined, first] : [first, second];
  const launch = await readLaunch(setup, name, given);
  const kept = launch.session !== undefined;
  const earlier = launch.stored && (await runtimeOf(setup, launch.stateDir).read(launch.stored.name));
  // A chat with no name has a log too while it lasts, to come back by if its agent dies.
  const folder = kept ? undefined : createTemporaryFolder("rollcall-chat-");
  const named = {
    name: launch.session ?? "chat",
    stateDir: folder?.path ?? launch.stateDir ?? setup.stateDir,
  };
  try {
    return await withRecording(given.flags.record, (tap) =>
      new Chat({ ...launch, options: { ...launch.options, tap }, named, kept, earlier }).run(firstMessage),
    );
  } finally {
    await folder?.remove();
  }
}
