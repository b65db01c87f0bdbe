import { type PromptOptions, RollcallError, type TurnResult } from "@rollcall/acp-client";
import {
  asFailure,
  checkPrompt,
  policyOf,
  promptUnattended,
  TurnStream,
  unsentResult,
  withoutPolicy,
} from "@rollcall/acp-client/internal";
import { toStoredError } from "@rollcall/acp-host/link/internal";
import { onAbort } from "@rollcall/helpers";
import { now } from "../log/file.js";
import { followTurn } from "../log/follow.js";
import { maskFor } from "../log/recorder.js";
import type {
  ConversationPromptOptions,
  ConversationSettings,
  ConversationTurn,
} from "../types/conversation.js";
import { readPromptOptions, withPromptSettings } from "./plan.js";
import { type AcceptedPrompt, runTurn, type TurnContext } from "./run-turn.js";
import {
  checkReplaceable,
  findRepeated,
  forgetAttachments,
  type Prompt,
  recoverPrompt,
  storePrompt,
} from "./stored-prompt.js";
import type { TaskQueue } from "./task-queue.js";

export interface PromptQueueOptions extends TurnContext {
  tasks: TaskQueue;
  maxQueue: number;
  checkOpen(this: void): void;
}

export interface SteerResult {
  delivery: "injected" | "queued";
  queuedId?: string;
}

/** Takes each prompt from the queue on disk to the end of its turn, one at a time. */
export class PromptQueue {
  wasAcknowledged = false;
  /** How many prompts have been added. */
  count = 0;
  readonly #options: PromptQueueOptions;
  /** In the order in which they run. */
  readonly #accepted = new Map<string, AcceptedPrompt>();
  #lastWithSettings = "";
  #keepsQueue = false;

  constructor(options: PromptQueueOptions) {
    this.#options = options;
  }

  /** The settings that a new prompt starts from: those of the prompts ahead of it. */
  get finalSettings(): ConversationSettings {
    return this.#accepted.get(this.#lastWithSettings)?.settings ?? this.#options.agents.settings;
  }

  add(
    text: string,
    { key, replaces, ...options }: ConversationPromptOptions,
    taskId?: string,
  ): ConversationTurn {
    this.count++;
    const { log, agents } = this.#options;
    let id: string | undefined;
    let refusal: unknown;
    const turn = new TurnStream(options, async (stream) => {
      try {
        const { approve, deny } = agents.settings;
        const resolved = readPromptOptions(options, { ...this.finalSettings, approve, deny });
        const prompt = { ...this.#withSandboxOfQueue({ text, options: resolved }), key, replaces, taskId };
        const { isRepeated, ...stored } = this.#store(prompt);
        id = stored.id;
        if (!isRepeated) return this.#waitAndRun({ ...prompt, ...stored, stream, acknowledged: false });
      } catch (error) {
        refusal = error;
        throw error;
      }
      return this.#follow(id, stream, options.collect);
    });
    const stored = async () => {
      if (id === undefined) throw refusal;
      const accepted = this.#accepted.get(id);
      if (accepted) accepted.acknowledged = true;
      this.wasAcknowledged = true;
      await log.sync();
      return id;
    };
    const steer = async (text: string) => (await this.steer(text, id ?? "")).delivery;
    turn.onInject = (text) => this.inject(text, id ?? "");
    return Object.assign(turn, { stored, steer });
  }

  /** Runs what an earlier process left in the queue. Its results are in the log, since no caller holds these turns. */
  recover(): void {
    const { log, agents, tasks } = this.#options;
    const opened = agents.settings;
    const records = [...log.state.queue.values()];
    for (const record of records) {
      const { id } = record;
      const turn = new TurnStream({}, async (stream) => {
        try {
          const prompt = recoverPrompt(log.file, record, opened);
          return await this.#waitAndRun({ ...prompt, id, stream, acknowledged: true });
        } catch (error) {
          this.#abandon(id, asFailure(error));
          throw error;
        }
      });
      turn.result.catch(() => {});
    }
    // Their settings must not replace those that the conversation was just opened with.
    if (records.some(({ settings }) => settings))
      tasks.add(() => agents.restoreSettings(opened)).catch(() => {});
  }

  /** Puts text into the given turn, or else the first in line. Resolves with false, and queues nothing, if it cannot. */
  async inject(text: string, turnId?: string): Promise<boolean> {
    this.#options.checkOpen();
    checkPrompt(text, {});
    const target = this.#find(turnId);
    const injected = (await target?.sent?.inject(text)) ?? false;
    if (injected) this.#recordSteer(text, "injected", target?.id);
    return injected;
  }

  /** Steers the given turn, or else the first in line. `queuedId` is the turn of a message that had to be queued. */
  async steer(text: string, turnId?: string): Promise<SteerResult> {
    const { agents } = this.#options;
    const target = this.#find(turnId);
    if (await this.inject(text, turnId)) return { delivery: "injected" };
    // It continues the same work, so it has the same policy.
    const policy = policyOf(target?.options ?? agents.turnPolicy);
    let queued: ConversationTurn | undefined;
    const prompt = (_text: string, options?: PromptOptions) =>
      (queued = this.add(text, { ...options, ...policy }));
    promptUnattended({ prompt }, text, (event) => agents.settings.onEvent?.(event));
    const queuedId = await queued?.stored();
    this.#recordSteer(text, "queued", queuedId);
    return { delivery: "queued", queuedId };
  }

  async cancel(turnId: string | undefined): Promise<string | undefined> {
    const prompt = this.#find(turnId);
    prompt?.stream.cancel();
    await prompt?.stream.ended;
    return prompt?.id;
  }

  cancelAll({ keepQueue }: { keepQueue: boolean }): void {
    const { log } = this.#options;
    this.#keepsQueue ||= keepQueue;
    for (const { id, stream } of this.#accepted.values()) {
      if (!keepQueue || !log.state.queue.has(id)) stream.cancel();
      else
        stream.fail(
          new RollcallError("closed", `${log.file.name} was closed, and this prompt stays in its queue`),
        );
    }
  }

  async allEnded(): Promise<void> {
    await Promise.all([...this.#accepted.values()].map(({ stream }) => stream.ended));
  }

  failRunningTurn(error: unknown): boolean {
    const first = this.#find();
    if (first?.sent) first.stream.fail(error);
    return first?.sent !== undefined;
  }

  #recordSteer(text: string, delivery: SteerResult["delivery"], turnId: string | undefined): void {
    this.#options.agents.recorder.write(() => ({ type: "steer", turnId, at: now(), text, delivery }));
  }

  /** The prompt with this id, or else the first in line. */
  #find(turnId?: string): AcceptedPrompt | undefined {
    return turnId === undefined ? this.#accepted.values().next().value : this.#accepted.get(turnId);
  }

  /** The prompt ahead that asks for a sandbox may be cancelled or fail, and this one must still have it. */
  #withSandboxOfQueue({ text, options }: Prompt): Prompt {
    const { launch, outputSchema } = this.#accepted.get(this.#lastWithSettings)?.settings ?? {};
    const { settings = { outputSchema } } = options;
    if (!launch?.sandbox || settings.launch?.sandbox !== undefined) return { text, options };
    const confined = { ...settings, launch: { ...settings.launch, sandbox: launch.sandbox } };
    return { text, options: { ...options, settings: confined } };
  }

  #store(prompt: Prompt): Pick<AcceptedPrompt, "id" | "settings"> & { isRepeated?: true } {
    const { log, agents, tasks, profile, maxQueue, checkOpen } = this.#options;
    const given = prompt.options.settings;
    checkOpen();
    checkPrompt(prompt.text, withoutPolicy({ ...prompt.options, settings: undefined }));
    const settings = given ? withPromptSettings(this.finalSettings, given) : this.finalSettings;
    const mask = settings === agents.settings ? agents.mask : maskFor(settings, profile);
    const repeated = findRepeated(log, prompt, mask);
    if (repeated !== undefined) return { id: repeated, isRepeated: true };
    checkReplaceable(log, prompt);
    // The first in line does not wait for any other.
    if (this.#accepted.size > maxQueue) {
      const message = `The queue of ${log.file.name} is full: ${maxQueue} prompts are waiting`;
      throw new RollcallError("queue-full", message, {
        hint: "This prompt was not stored. Wait for some to end, or cancel them.",
      });
    }
    const { id } = agents.recorder.write(() => storePrompt(log, prompt, settings, mask));
    // The running agent remembers the turn, even if this prompt is cancelled.
    if (prompt.replaces !== undefined) tasks.add(() => agents.release()).catch(() => {});
    if (given) this.#lastWithSettings = id;
    return { id, settings: given && settings };
  }

  /** A repeated prompt is the first one's turn, read from the log. */
  #follow(id: string, stream: TurnStream, collect: boolean | undefined): Promise<TurnResult> {
    onAbort(stream.cancelled, () => this.#accepted.get(id)?.stream.cancel());
    return followTurn(stream, { file: this.#options.log.file, id, collect });
  }

  async #waitAndRun(prompt: AcceptedPrompt): Promise<TurnResult> {
    const { id, stream } = prompt;
    this.#accepted.set(id, prompt);
    let failure: RollcallError | undefined;
    try {
      return await this.#options.tasks.addCancellable(stream.cancelled, unsentResult(), () =>
        runTurn(this.#options, prompt),
      );
    } catch (error) {
      failure = asFailure(error);
      throw error;
    } finally {
      this.#accepted.delete(id);
      if (!this.#keepsQueue) this.#abandon(id, failure ?? stream.failure);
    }
  }

  /** Takes a prompt that was never sent out of the queue on disk. */
  #abandon(id: string, failure: RollcallError | undefined): void {
    const { log, agents } = this.#options;
    if (!log.state.queue.has(id)) return;
    const ending = failure ? { outcome: "failed", error: toStoredError(failure) } : { outcome: "cancelled" };
    agents.recorder.write(() => ({ type: "abandoned", id, at: now(), ...ending }));
    forgetAttachments(log.file, id);
  }
}
