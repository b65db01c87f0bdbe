import { envFromWire, mirrorOf, type Service } from "@rollcall/acp-host/link/internal";
import type { OpenConversation } from "../conversation/open-conversation.js";
import { systemCode } from "../log/errors.js";
import type { ConversationSettings } from "../types/conversation.js";
import {
  type OwnerCalls,
  type OwnerState,
  type PromptSettings,
  profilePrint,
  variablePrints,
  type WireSettings,
} from "./contract.js";

/** Starts a task in the owner, with the policy and the settings of the client that sent it. */
export type TaskRunner = (
  conversation: OpenConversation,
  task: object,
  options: ConversationSettings,
) => Promise<void>;

/** What the owner does for each call of a client. */
export function ownerHandlers(
  conversation: OpenConversation,
  owner: { stop(this: void): void; stopForLog(error: unknown): void; runTask: TaskRunner | undefined },
): Service<OwnerCalls> {
  const state = (): OwnerState => {
    const { engine, cwd, host, settings, session, status } = conversation;
    return {
      engine,
      cwd,
      host,
      settings,
      seq: status.seq,
      isIdle: status.state === "idle",
      session: session && mirrorOf(session),
    };
  };
  return {
    hello() {
      const { profile } = conversation;
      const { passEnv = [] } = profile;
      return {
        ...state(),
        runsTasks: owner.runTask !== undefined,
        print: { profile: profilePrint(profile), passEnv, variables: variablePrints(passEnv) },
      };
    },
    state,
    async start({ settings, ifIdle }) {
      if (!(ifIdle && conversation.busy && conversation.session))
        await conversation.start({ settings: readSettings(settings) });
      return state();
    },
    prompt({ text, options, settings }) {
      const turn = conversation.prompt(text, { ...options, settings: readSettings(settings) });
      const stored = turn.stored();
      turn.result.catch(async (error: unknown) => {
        const wasStored = await stored.catch(() => undefined);
        if (wasStored && ["storage-failed", "lock-lost"].includes(String(systemCode(error))))
          owner.stopForLog(error);
      });
      return stored;
    },
    task: async ({ task, options, settings }) =>
      owner.runTask?.(conversation, task, { ...options, ...readSettings(settings) }),
    answer: ({ id, answer }) => conversation.answer(id, answer),
    inject: ({ text, turnId }) => conversation.injectIntoTurn(text, turnId),
    steer: ({ text, turnId }) => conversation.steerTurn(text, turnId),
    cancel: async ({ turnId }) => ({ turnId: await conversation.cancel(turnId) }),
    stop: owner.stop,
  };
}

function readSettings(settings: WireSettings): PromptSettings {
  return { ...settings, launch: { ...settings.launch, env: envFromWire(settings.launch.env) } };
}
