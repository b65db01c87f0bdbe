import type { SessionOptions } from "@rollcall/acp-client";
import type {
  Conversation,
  ConversationSummary,
  JoinedConversation,
  ReachOptions,
  Runtime,
  StoredConversation,
} from "@rollcall/acp-runtime";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { createTemporaryFolder, messageOf, omit, type TemporaryFolder, textAt } from "@rollcall/helpers";
import { isChatName, newChatName, removeIfEmptyChat, runtimeOf } from "../conversations/choose.js";
import type { Launch } from "../launch/launch.js";
import { usageError, warn } from "../program/errors.js";

type Handlers = Pick<SessionOptions, "onPermission" | "onQuestion" | "onEvent">;

/** The conversation behind a chat: where its log is, and how it gets another name or another engine. */
export class StoredChat {
  /** Absent until it has been opened. */
  current: Conversation | JoinedConversation | undefined;
  readonly launch: Launch;
  readonly #handlers: () => Handlers;
  /** A chat that is not stored still has a log while it lasts, to come back by if its agent dies. */
  #temporary: TemporaryFolder | undefined;
  #place: { name: string; stateDir: string };
  #options: ReachOptions;

  constructor(launch: Launch, attended: boolean, handlers: () => Handlers) {
    const { session, stateDir, setup, options } = launch;
    this.launch = launch;
    this.#handlers = handlers;
    this.#options = options;
    this.#place = { name: session ?? newChatName(), stateDir: stateDir ?? setup.stateDir };
    if (session === undefined && !attended) this.#useTemporary();
  }

  get conversation(): Conversation | JoinedConversation {
    if (this.current) return this.current;
    throw new Error("The conversation is not open");
  }

  /** Its name, if it will outlast this command. */
  get lastingName(): string | undefined {
    return this.#place.stateDir === this.#temporary?.path ? undefined : this.#place.name;
  }

  /** Nobody asked for an unnamed chat to be stored, so it runs also where nothing can be. */
  async begin(): Promise<void> {
    await this.#open().catch((error: unknown) => {
      if (this.launch.session !== undefined || textAt(error, "code") !== "storage-failed") throw error;
      warn(`This chat is not stored. ${messageOf(error)}`, "/save FILE.md writes it to a file.");
      this.#useTemporary();
      return this.#open();
    });
  }

  #useTemporary(): void {
    this.#temporary ??= createTemporaryFolder("rollcall-chat-");
    this.#place = { ...this.#place, stateDir: this.#temporary.path };
  }

  async #open(): Promise<void> {
    this.current = await this.#runtime.reach(this.#place.name, { ...this.#options, ...this.#handlers() });
  }

  read(): Promise<StoredConversation> {
    return this.#runtime.read(this.#place.name);
  }

  /** A log can move only while it is closed, so the agent starts again at the next message. */
  async saveAs(name: string): Promise<void> {
    const { setup } = this.launch;
    const own = this.#place.name;
    if (!isChatName(own))
      throw usageError(`This chat is stored already, as ${own}`, "rollcall sessions fork makes a copy.");
    if (await runtimeOf(setup).find(name)) throw usageError(`There is already a conversation named ${name}`);
    const target = { name, stateDir: setup.stateDir };
    await this.#whileClosed(async () => {
      await this.#runtime.move(own, target);
      this.#place = target;
    });
  }

  /** Forks by replay, which tries the engine first, and then puts the fork in the conversation's place. */
  async moveTo(engine: EngineProfile, signal: AbortSignal): Promise<ConversationSummary> {
    const { name, stateDir } = this.#place;
    const runtime = this.#runtime;
    if (stateDir !== this.launch.setup.stateDir && stateDir !== this.#temporary?.path)
      throw usageError(
        "A task's conversation stays on the task's engine",
        `To go on in a copy: rollcall sessions fork ${name} NAME --replay --engine ${engine.id}`,
      );
    const hasOwner = "ownerPid" in this.conversation;
    const options = { ...this.#carriedOver(), ...this.#server(), engine };
    const spare = newChatName();
    const forked = await runtime.fork(name, spare, { ...omit(options, ["warm", "warmForMs"]), replay: true });
    let isOnlyCopy = false;
    try {
      signal.throwIfAborted();
      const ensureAllIsForked = async () => {
        const [{ state, queue }, { turnCount }] = await Promise.all([runtime.status(name), this.read()]);
        if (state === "running" || state === "waiting" || queue.length > 0 || turnCount !== forked.turnCount)
          throw usageError(`Another command is using ${name}`, "Try again when its turn has ended.");
      };
      await ensureAllIsForked();
      await this.#whileClosed(async () => {
        if (hasOwner) await runtime.stop(name).then(ensureAllIsForked);
        await runtime.remove(name);
        // From here the fork is the conversation, whether or not it gets the name.
        isOnlyCopy = true;
        this.#options = options;
        this.#place = { name: spare, stateDir };
        await runtime.move(spare, { name });
        this.#place = { name, stateDir };
      });
    } finally {
      if (!isOnlyCopy) await runtime.remove(spare);
    }
    return forked;
  }

  /** Resolves with the name to come back by, if there is something to come back to. */
  async close(): Promise<string | undefined> {
    const name = this.lastingName;
    try {
      await this.current?.close();
      if (!this.current || name === undefined) return undefined;
      return (await removeIfEmptyChat(this.#runtime, name)) ? undefined : name;
    } finally {
      await this.#temporary?.remove();
    }
  }

  get #runtime(): Runtime {
    return runtimeOf(this.launch.setup, this.#place.stateDir);
  }

  async #whileClosed(task: () => Promise<void>): Promise<void> {
    this.#options = this.#carriedOver();
    await this.conversation.close();
    await task().finally(() => this.#open());
  }

  /** The log has the model, the mode and the effort as they are now, but not the policy. */
  #carriedOver(): ReachOptions {
    const rest = omit(this.#options, ["model", "mode", "effort", "allow", "resume"]);
    return { ...rest, approve: this.conversation.approve };
  }

  /** Someone who chose a model server by `--endpoint` must not find their chat, or its key, at a vendor's. */
  #server(): Pick<ReachOptions, "endpoint" | "model"> {
    const { engine, settings } = this.conversation;
    const { url, model } = settings.endpoint ?? {};
    const configured = this.launch.setup.engineSettings[engine]?.endpoint;
    const isConfigured = url === configured || (configured !== undefined && url?.includes("***"));
    const endpoint = this.#options.endpoint ?? (isConfigured ? undefined : url);
    return endpoint === undefined ? {} : { endpoint, model };
  }
}
