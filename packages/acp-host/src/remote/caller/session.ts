import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import {
  type Approve,
  type Attachment,
  type PromptOptions,
  RollcallError,
  type Session,
  type SessionOptions,
  TurnError,
  type TurnResult,
} from "@rollcall/acp-client";
import {
  asTurnError,
  checkApproveFor,
  checkPrompt,
  OrderedListener,
  promptUnattended,
  TurnStream,
  unsentResult,
} from "@rollcall/acp-client/internal";
import { TurnSummary } from "@rollcall/acp-client/ui";
import { bindHandlers, onAbort, withoutUndefined } from "@rollcall/helpers";
import { asRollcallError, checked } from "../../boundary.js";
import type { Link } from "../../link/link.js";
import { updateMirror } from "../../link/shapes.js";
import {
  type Opening,
  type SessionState,
  sessionOptions,
  type WireAttachment,
  type WorkerCalls,
} from "../contract.js";
import type { Routes } from "./connection.js";

/** What a session needs of its agent. */
export interface AgentScope {
  agent: number;
  worker: Link<WorkerCalls>;
  routes: Routes;
  closed: Promise<unknown>;
}

export async function openSession(
  { agent, worker, routes, closed }: AgentScope,
  from: Opening["from"],
  { onPermission, onQuestion, onEvent, ...options }: SessionOptions = {},
): Promise<Session> {
  let approve: Approve = options.approve ?? "reads";
  checkApproveFor(approve, { sharesDisk: false });
  // Checked here too, since JSON would drop a callback that the worker has never heard of.
  checked(sessionOptions, withoutUndefined(options), "The session's options", "invalid-option");
  const listener = new OrderedListener(onEvent);
  const session = routes.nextHandle();
  routes.set(session, {
    ...bindHandlers({ onPermission, onQuestion }),
    onState: (state) => updateMirror(remote, state),
    push: (event) => listener.push(event),
    caughtUp: () => listener.busy,
  });
  const select = (method: "setModel" | "setMode" | "setEffort") => (value: string) =>
    worker.call("session/select", { session, method, value });
  const forget = () => routes.delete(session);
  const close = async () => {
    await worker.call("session/close", { session }).catch(() => {});
    forget();
  };

  const setPolicy = (next: Approve) => {
    approve = checkApproveFor(next, { sharesDisk: false });
    worker.tell("session/approve", { session, approve });
  };
  const enqueue = (text: string) => promptUnattended(remote, text, (event) => listener.push(event));

  async function runTurn(stream: TurnStream, text: string, given: PromptOptions): Promise<TurnResult> {
    if (stream.cancelled.aborted) return unsentResult();
    checkPrompt(text, given);
    // The worker has only a copy of the policy, and the caller may have changed its lists in place.
    setPolicy(approve);
    const { attachments = [], signal: _signal, onEvent: _onEvent, ...data } = given;
    // The worker sends the result. This one serves when the connection is cut first.
    const received = new TurnSummary(data.collect !== false);
    const turn = routes.nextHandle();
    routes.set(turn, {
      push(event) {
        received.add(event);
        void stream.push(event);
      },
      caughtUp: () => stream.caughtUp(),
    });
    stream.onInject = (message) => worker.call("turn/inject", { turn, text: message });
    const stopListening = onAbort(stream.cancelled, () => worker.tell("turn/cancel", { turn }));
    try {
      const files = packAttachments(attachments);
      return await worker.call("turn/run", { ...data, session, turn, text, attachments: files });
    } catch (error) {
      if (error instanceof TurnError) throw error;
      throw asTurnError(asRollcallError(error, "protocol"), received.result("unknown"));
    } finally {
      stopListening();
      routes.delete(turn);
    }
  }

  const remote: Omit<Session, keyof SessionState> = {
    get approve() {
      return approve;
    },
    set approve(next) {
      setPolicy(next);
    },
    prompt: (text, given = {}) => new TurnStream(given, (stream) => runTurn(stream, text, given), enqueue),
    setModel: select("setModel"),
    setMode: select("setMode"),
    setEffort: select("setEffort"),
    setConfig: (id, value) => worker.call("session/configure", { session, id, value }),
    close,
    [Symbol.asyncDispose]: close,
  };
  void closed.then(forget);

  const listeners = { permission: !!onPermission, question: !!onQuestion, event: !!onEvent };
  await worker.call("session/open", { agent, session, from, options, listeners }).catch((error: unknown) => {
    forget();
    throw error;
  });
  if (from?.method === "loadSession") await listener.busy;
  // The state came ahead of the answer.
  return remote as Session;
}

/** In base64 this still fits one frame. */
const maxMebibytes = 64;

/** Reads the files among the attachments from our own disk. It is synchronous, so that prompts keep their order. */
function packAttachments(attachments: readonly Attachment[]): WireAttachment[] {
  let total = 0;
  return attachments.map((attachment) => {
    if (attachment.type !== "file") return attachment;
    const { path } = attachment;
    const refusal = (why: string) => new RollcallError("invalid-option", `Cannot attach ${path}: ${why}`);
    try {
      const stats = statSync(path);
      if (!stats.isFile()) throw refusal("it is not a file");
      total += stats.size;
      if (total > maxMebibytes * 2 ** 20)
        throw refusal(`a prompt to a host takes ${maxMebibytes} MiB of files`);
      return { type: "file", name: basename(path), data: readFileSync(path, "base64") };
    } catch (error) {
      throw asRollcallError(error, "invalid-option", `Cannot attach ${path}: `);
    }
  });
}
