import type { AgentEvent } from "@rollcall/acp-client";
import { secretsOfPlan } from "@rollcall/acp-host/spec/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { Masker, maskJson } from "@rollcall/helpers";
import type { ConversationSettings } from "../types/conversation.js";
import type { StoredSettings } from "../types/events.js";
import { EventFold } from "./event-fold.js";
import { now } from "./file.js";
import { type EndRecord, isSameData, type LogRecord } from "./records.js";
import type { LogWriter } from "./writer.js";

/** How long streamed text is gathered before live readers get it. */
const progressMs = 50;
const maxStartupNotices = 100;

interface RecorderOptions {
  log: LogWriter;
  currentMask(this: void): Masker;
  /** A write failed that no caller was waiting for. */
  onFailure(this: void, error: unknown): void;
}

/** Writes what happens in a conversation to its log, in order and masked. */
export class Recorder {
  readonly #options: RecorderOptions;
  readonly #fold: EventFold;
  #timer: NodeJS.Timeout | undefined;
  /** Written with the agent's first prompt, so that a session which is never used does not replace the one before it. */
  #unusedAgent: { session?: LogRecord; notices: LogRecord[] } | undefined;

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#fold = new EventFold(() => options.currentMask().filter());
  }

  agentStarting(): void {
    this.#unusedAgent = { notices: [] };
  }

  sessionOpened(session: Omit<Extract<LogRecord, { type: "session" }>, "type">): void {
    if (this.#unusedAgent) this.#unusedAgent.session = { type: "session", ...session };
  }

  settings(settings: StoredSettings): void {
    const { log, currentMask } = this.#options;
    const record = maskRecord({ type: "settings" as const, ...settings }, currentMask());
    if (!isSameData(record, { type: "settings", ...log.state.settings })) log.append(record);
  }

  prompt(prompt: Omit<Extract<LogRecord, { type: "prompt" }>, "type" | "at">): void {
    const { session, notices = [] } = this.#unusedAgent ?? {};
    const before = [...this.#fold.flush(), ...(session ? [session] : [])];
    this.#append([...before, { type: "prompt", at: now(), ...prompt }, ...notices]);
    this.#unusedAgent = undefined;
  }

  event(event: AgentEvent): void {
    if (this.#unusedAgent) return this.#keepStartupNotice(this.#unusedAgent.notices, event);
    this.#append(this.#fold.add(event));
    this.#timer ??= setTimeout(this.#writeProgress, progressMs).unref();
  }

  /** Writes a record of Rollcall's own after what the agent has done so far. It is made late, so that it knows its `seq`. */
  write<Written extends LogRecord>(make: () => Written): Written {
    this.#append(this.#fold.progress());
    const record = make();
    this.#append([record]);
    return record;
  }

  async end(ending: Omit<EndRecord, "type" | "at">, { cleared }: { cleared: boolean }): Promise<void> {
    const { log } = this.#options;
    const after: LogRecord[] = cleared ? [{ type: "cleared" }] : [];
    this.#append([...this.#fold.flush(), { type: "end", at: now(), ...ending }, ...after]);
    await log.sync();
  }

  /** Writes what came after the agent's last turn. */
  agentEnded({ inOrder }: { inOrder: boolean }): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#append(this.#fold.flush());
    try {
      if (inOrder && !this.#unusedAgent) this.#append([{ type: "release" }]);
    } catch {
      // Without this record the next start only takes the more careful way back.
    }
  }

  #keepStartupNotice(notices: LogRecord[], event: AgentEvent): void {
    if (event.type !== "notice" || notices.length >= maxStartupNotices) return;
    const { raw: _raw, ...notice } = event;
    notices.push({ type: "event", event: { ...notice, startup: true } });
  }

  readonly #writeProgress = (): void => {
    this.#timer = undefined;
    try {
      this.#append(this.#fold.progress());
    } catch (error) {
      this.#options.onFailure(error);
    }
  };

  #append(records: readonly LogRecord[]): void {
    const { log, currentMask } = this.#options;
    log.append(...records.map((record) => maskRecord(record, currentMask())));
  }
}

/** Hides every credential that the agent or its MCP servers are given or could find in our environment. */
export function maskFor(settings: ConversationSettings, engine: EngineProfile): Masker {
  const secrets = secretsOfPlan({ engine, engineOptions: settings.launch ?? {}, sessionOptions: settings });
  return new Masker([...secrets, ...childEnvironment().secrets], { keyShapes: true });
}

export function maskRecord<Record extends LogRecord>(record: Record, mask: Masker): Record {
  if (record.type !== "settings") return maskJson(record, mask);
  // The next run is started with these, so only the texts that could quote a key are masked.
  const endpoint = record.endpoint && { ...record.endpoint, url: mask.maskLong(record.endpoint.url) };
  return { ...record, instructions: record.instructions && mask.mask(record.instructions), endpoint };
}
