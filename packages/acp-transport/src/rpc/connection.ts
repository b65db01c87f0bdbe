import { MAX_DEPTH, Masker, messageOf, RollcallError } from "@rollcall/helpers";
import { type Envelope, type Frame, isEnvelope, parseFrame } from "../framing/frame.js";
import { FrameTap } from "../tap/frame-tap.js";
import { type Answer, IncomingRequests } from "./incoming.js";
import { callListener } from "./listener.js";
import { answerInvalidLine, answerInvalidRequest, CANCEL_REQUEST, encodeCall } from "./messages.js";
import { OutgoingRequests } from "./outgoing.js";
import { frameLimit, Reader } from "./reader.js";
import type { Peer, PeerOptions } from "./types.js";
import { Writer } from "./writer.js";

/** Past this many answers that the other side has not read, we stop reading its requests. */
const MAX_UNREAD_ANSWERS = 10_000;

interface ConnectionOptions extends PeerOptions {
  masker?: Masker;
  /** A stream ended or failed. By default the connection then closes. */
  onBroken?: (stream: "input" | "output") => void;
}

/** Speaks JSON-RPC, one frame a line, over any pair of streams. It closes when either of them ends. */
export function createPeer(options: PeerOptions): Peer {
  return new Connection(options).peer;
}

/** Routes frames between a reader, a writer and the requests that are open in each direction. */
export class Connection {
  readonly peer: Peer;
  readonly reader: Reader;
  readonly #options: ConnectionOptions;
  readonly #label: string;
  readonly #masker: Masker;
  readonly #writer: Writer;
  readonly #outgoing: OutgoingRequests;
  readonly #incoming: IncomingRequests;
  readonly #tap: FrameTap | undefined;
  #refusal: RollcallError | undefined;
  #resolveClosed: ((reason: RollcallError) => void) | undefined;
  #unreadAnswers = 0;

  constructor(options: ConnectionOptions) {
    const { label = "the other side", masker = new Masker(), maxFrameDepth = MAX_DEPTH } = options;
    const limit = frameLimit(options);
    this.#label = label;
    this.#masker = masker;
    this.#tap = options.tap && new FrameTap(options.tap, masker);
    this.#options = options;
    this.#writer = new Writer(options.output, {
      onWrite: this.#tap && ((json) => this.#tap?.see("out", JSON.parse(json))),
      onEnd: (cause) => this.#streamEnded("output", cause),
    });
    this.#outgoing = new OutgoingRequests(this.#writer);
    this.#incoming = new IncomingRequests(options.onRequest);
    this.reader = new Reader(
      options.input,
      { bytes: limit, depth: maxFrameDepth },
      {
        aroundRead: options.aroundRead ?? ((read) => read()),
        onFrame: (frame) => this.#receive(frame),
        onNoise: (text) => {
          callListener(options.onNoise, text);
          if (options.answerInvalid) this.#reply(answerInvalidLine(text));
        },
        onTooDeep: (json) => this.#refuseDeepFrame(json, `nested more than ${maxFrameDepth} deep`),
        onOverflow: () => {
          const message = `${label} sent a frame of more than ${limit} bytes`;
          const hint = "Raise maxFrameBytes if frames of this size are expected.";
          this.#close(new RollcallError("frame-too-large", message, { engine: label, hint }));
        },
        onEnd: (cause) => this.#streamEnded("input", cause),
      },
    );
    this.peer = {
      request: (method, params, options) =>
        this.#refusal ? Promise.reject(this.#refusal) : this.#outgoing.send(method, params, options),
      notify: (method, params) => {
        if (!this.#refusal) this.#writer.write(encodeCall(undefined, method, params));
      },
      hold: () => this.reader.hold(),
      drained: () => this.#writer.drained(),
      closed: new Promise((resolve) => {
        this.#resolveClosed = resolve;
      }),
      close: (reason) => this.#close(reason ?? this.#closedError("was closed")),
    };
  }

  /** Refuses further calls, and ends the output once `ready` settles. What is pending may still be answered. */
  async endOutput(ready: unknown): Promise<void> {
    this.#refusal ??= this.#closedError("was closed");
    await Promise.allSettled([ready]);
    this.#writer.end();
  }

  #streamEnded(stream: "input" | "output", cause: unknown): void {
    if (this.#options.onBroken) return this.#options.onBroken(stream);
    // A transport that knows the cause has put it in our terms already.
    if (cause instanceof RollcallError) return this.#close(cause);
    this.#close(this.#closedError(cause === undefined ? "ended" : `failed: ${messageOf(cause)}`, cause));
  }

  #closedError(what: string, cause?: unknown): RollcallError {
    const message = this.#masker.mask(`The connection to ${this.#label} ${what}`);
    return new RollcallError("closed", message, { engine: this.#label, cause });
  }

  #close(reason: RollcallError): void {
    if (!this.#resolveClosed) return;
    this.#resolveClosed(reason);
    this.#resolveClosed = undefined;
    this.#refusal = reason;
    this.reader.stop();
    this.#tap?.flush();
    this.#writer.end();
    this.#outgoing.failAll(reason);
    this.#incoming.abortAll(reason);
  }

  #receive(frame: Frame): void {
    this.#tap?.see("in", frame);
    const answer = Array.isArray(frame) ? this.#routeBatch(frame) : this.#route(frame);
    if (answer === undefined) return;
    if (typeof answer === "string") this.#reply(answer);
    else void answer.then((json) => this.#reply(json));
  }

  #route(envelope: Envelope): Answer | undefined {
    const { id, method, params } = envelope;
    if (method === undefined) {
      if (!this.#outgoing.settle(envelope)) return this.#reportStray(envelope);
    } else if (id !== undefined) return this.#incoming.answer(id, method, params);
    else if (method === CANCEL_REQUEST) this.#incoming.cancel(params);
    else callListener(this.#options.onNotification, method, params);
    return undefined;
  }

  /** The requests of a batch are answered together, as JSON-RPC asks. */
  #routeBatch(entries: unknown[]): Answer | undefined {
    const answers: Promise<string>[] = [];
    for (const entry of entries) {
      if (!this.#resolveClosed) return undefined;
      const answer = isEnvelope(entry) ? this.#route(entry) : this.#reportStray(entry);
      if (answer !== undefined) answers.push(Promise.resolve(answer));
    }
    return answers.length === 0 ? undefined : Promise.all(answers).then((all) => `[${all.join(",")}]`);
  }

  #reportStray(value: unknown): string | undefined {
    callListener(() => this.#options.onNoise?.(JSON.stringify(value)));
    return this.#options.answerInvalid ? answerInvalidRequest(value) : undefined;
  }

  /** A server can refuse the one request. Any other frame would be lost in silence, so the connection fails. */
  #refuseDeepFrame(json: string, fault: string): void {
    const frame = this.#options.answerInvalid ? parseFrame(json) : undefined;
    if (isEnvelope(frame) && frame.method !== undefined)
      return this.#reply(answerInvalidRequest(frame, `The request is ${fault}`));
    const message = `${this.#label} sent a frame that is ${fault}`;
    this.#close(new RollcallError("frame-too-large", message, { engine: this.#label }));
  }

  #reply(json: string | undefined): void {
    if (json === undefined) return;
    this.#writer.write(json);
    const drained = this.#writer.drained();
    this.#unreadAnswers = drained ? this.#unreadAnswers + 1 : 0;
    if (!drained || this.#unreadAnswers <= MAX_UNREAD_ANSWERS) return;
    this.#unreadAnswers = 0;
    void drained.then(this.reader.hold());
  }
}
