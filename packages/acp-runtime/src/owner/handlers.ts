import type { OpenConversation } from "../conversation/open-conversation.js";
import { systemCode } from "../log/errors.js";
import type { SessionState } from "../types/conversation.js";
import type { ConversationPromptOptions } from "../types/live.js";
import { type OwnerCalls, type OwnerState, profilePrint, variablePrints } from "./contract.js";

type Handlers = {
  [Method in keyof OwnerCalls]: (
    params: Parameters<OwnerCalls[Method]>[0],
  ) => ReturnType<OwnerCalls[Method]> | Promise<ReturnType<OwnerCalls[Method]>>;
};

/** What the owner does for each call of a client. */
export function ownerHandlers(
  conversation: OpenConversation,
  owner: { stop(this: void): void; stopForLog(error: unknown): void },
): Handlers {
  const state = (): OwnerState => {
    const { engine, cwd, host, settings, session, status } = conversation;
    return {
      engine,
      cwd,
      host,
      settings,
      seq: status.seq,
      isIdle: status.state === "idle",
      session: session && asData(session),
    };
  };
  return {
    hello() {
      const { profile } = conversation;
      const { passEnv = [] } = profile;
      return {
        ...state(),
        print: { profile: profilePrint(profile), passEnv, variables: variablePrints(passEnv) },
      };
    },
    state,
    async start({ settings, ifIdle }) {
      if (!(ifIdle && conversation.busy && conversation.session))
        await conversation.start({ settings: withUnsetVariables(settings) });
      return state();
    },
    prompt({ text, options }) {
      const turn = conversation.prompt(text, { ...options, settings: withUnsetVariables(options.settings) });
      const stored = turn.stored();
      turn.result.catch(async (error: unknown) => {
        const wasStored = await stored.catch(() => undefined);
        if (wasStored && ["storage-failed", "lock-lost"].includes(String(systemCode(error))))
          owner.stopForLog(error);
      });
      return stored;
    },
    answer: ({ id, answer }) => conversation.answer(id, answer),
    inject: ({ text, turnId }) => conversation.injectIntoTurn(text, turnId),
    steer: ({ text, turnId }) => conversation.steerTurn(text, turnId),
    cancel: ({ turnId }) => conversation.cancel(turnId),
    stop: owner.stop,
  };
}

/** JSON has no `undefined`, so a variable to unset travels as `null`. */
function withUnsetVariables(
  settings: ConversationPromptOptions["settings"],
): ConversationPromptOptions["settings"] {
  const variables = Object.entries(settings?.launch?.env ?? {}).map(([name, value]) => [
    name,
    value ?? undefined,
  ]);
  return settings && { ...settings, launch: { ...settings.launch, env: Object.fromEntries(variables) } };
}

/** A session's members are getters, which JSON would leave out. */
function asData({
  id,
  model,
  models,
  mode,
  modes,
  effort,
  efforts,
  config,
  commands,
  usage,
}: SessionState): SessionState {
  return { id, model, models, mode, modes, effort, efforts, config, commands, usage };
}
