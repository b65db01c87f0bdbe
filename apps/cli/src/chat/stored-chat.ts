import { randomBytes } from "node:crypto";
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
import { createTemporaryFolder, omit, type TemporaryFolder } from "@rollcall/helpers";
import { runtimeOf } from "../conversations/choose.js";
import type { Launch } from "../launch/launch.js";
import { chooseTarget } from "../launch/target.js";
import { usageError } from "../program/errors.js";

type Handlers = Pick<SessionOptions, "onPermission" | "onQuestion" | "onEvent">;

const newName = () => `chat-${randomBytes(3).toString("hex")}`;
const isGenerated = (name: string) => /^chat-[\da-f]{6}$/.test(name);

/** The conversation behind a chat: where its log is, and how it gets another name or another engine. */
export class StoredChat {
  /** Absent until it has been opened. */
  current: Conversation | JoinedConversation | undefined;
  readonly #launch: Launch;
  readonly #handlers: () => Handlers;
  /** A script's chat with no name has a log only while it lasts, to come back by if its agent dies. */
  readonly #temporary: TemporaryFolder | undefined;
  #place: { name: string; stateDir: string };
  #options: ReachOptions;

  constructor(launch: Launch, attended: boolean, handlers: () => Handlers) {
    const { session, stateDir, setup, options } = launch;
    this.#launch = launch;
    this.#handlers = handlers;
    this.#options = options;
    this.#temporary =
      session === undefined && !attended ? createTemporaryFolder("rollcall-chat-") : undefined;
    this.#place = {
      name: session ?? newName(),
      stateDir: this.#temporary?.path ?? stateDir ?? setup.stateDir,
    };
  }

  get conversation(): Conversation | JoinedConversation {
    if (this.current) return this.current;
    throw new Error("The conversation is not open");
  }

  get engines(): readonly EngineProfile[] {
    return this.#launch.setup.engines;
  }

  findEngine(name: string): EngineProfile {
    return chooseTarget(this.#launch.setup, { name, argv: [], host: this.conversation.host });
  }

  async open(): Promise<void> {
    this.current = await this.#runtime.reach(this.#place.name, { ...this.#options, ...this.#handlers() });
  }

  read(): Promise<StoredConversation> {
    return this.#runtime.read(this.#place.name);
  }

  /** A log can move only while it is closed, so the agent starts again at the next message. */
  async saveAs(name: string): Promise<void> {
    const { setup } = this.#launch;
    const own = this.#place.name;
    if (!isGenerated(own))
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
    if (stateDir !== this.#launch.setup.stateDir && stateDir !== this.#temporary?.path)
      throw usageError(
        "A task's conversation stays on the task's engine",
        `To go on in a copy: rollcall sessions fork ${name} NAME --replay --engine ${engine.id}`,
      );
    const hasOwner = "ownerPid" in this.conversation;
    const options = { ...this.#carriedOver(), ...this.#server(), engine };
    const spare = newName();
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
    const { name, stateDir } = this.#place;
    try {
      await this.current?.close();
      if (!this.current || stateDir === this.#temporary?.path) return undefined;
      if (this.#launch.session !== undefined || !isGenerated(name)) return name;
      if ((await this.#runtime.find(name))?.turnCount !== 0) return name;
      await this.#runtime.remove(name);
      return undefined;
    } finally {
      await this.#temporary?.remove();
    }
  }

  get #runtime(): Runtime {
    return runtimeOf(this.#launch.setup, this.#place.stateDir);
  }

  async #whileClosed(task: () => Promise<void>): Promise<void> {
    this.#options = this.#carriedOver();
    await this.conversation.close();
    await task().finally(() => this.open());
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
    const configured = this.#launch.setup.engineSettings[engine]?.endpoint;
    const isConfigured = url === configured || (configured !== undefined && url?.includes("***"));
    const endpoint = this.#options.endpoint ?? (isConfigured ? undefined : url);
    return endpoint === undefined ? {} : { endpoint, model };
  }
}
