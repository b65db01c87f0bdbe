import { Chat } from "../chat/chat.js";
import { runtimeOf } from "../conversations/choose.js";
import type { SessionFlags } from "../launch/flags.js";
import { readLaunch, withRecording } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import type { Invocation } from "../program/flags.js";
import { readsAsPrompt } from "../run/prompt.js";

export async function chat(given: Invocation<SessionFlags>): Promise<number> {
  const setup = await readSetup(given.flags);
  const [first, second] = given.operands;
  const hasNoTarget = first !== undefined && second === undefined && readsAsPrompt(setup, first, given);
  const [name, firstMessage] = hasNoTarget ? [undefined, first] : [first, second];
  const launch = await readLaunch(setup, name, given);
  const earlier = launch.stored && (await runtimeOf(setup, launch.stateDir).read(launch.stored.name));
  return withRecording(given.flags.record, (tap) =>
    new Chat({ ...launch, options: { ...launch.options, tap } }, earlier).run(firstMessage),
  );
}
