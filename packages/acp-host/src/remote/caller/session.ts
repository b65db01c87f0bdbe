import type { Approve, Session, SessionOptions } from "@rollcall/acp-client";
import { checkApproveFor, OrderedListener, promptUnattended } from "@rollcall/acp-client/internal";
import { bindHandlers, withoutUndefined } from "@rollcall/helpers";
import { checked } from "../../boundary.js";
import type { Link } from "../../link/link.js";
import { updateMirror } from "../../link/shapes.js";
import type { SessionState } from "../contract/caller-calls.js";
import { type Opening, sessionOptions, type WorkerCalls } from "../contract/worker-calls.js";
import type { Routes } from "./routes.js";
import { startTurn } from "./turn.js";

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
  const session = routes.nextHandle();
  const select = (method: "setModel" | "setMode" | "setEffort") => (value: string) =>
    worker.call("session/select", { session, method, value });
  const forget = () => {
    routes.sessions.delete(session);
    routes.streams.delete(session);
  };
  const close = async () => {
    await worker.call("session/close", { session }).catch(() => {});
    forget();
  };

  const enqueue = (text: string) => promptUnattended(remote, text, (event) => listener.push(event));

  const remote: Omit<Session, keyof SessionState> = {
    get approve() {
      return approve;
    },
    set approve(next) {
      checkApproveFor(next, { sharesDisk: false });
      approve = next;
      worker.tell("session/approve", { session, approve });
    },
    prompt: (text, given) => startTurn({ worker, routes, session }, text, given, enqueue),
    setModel: select("setModel"),
    setMode: select("setMode"),
    setEffort: select("setEffort"),
    setConfig: (id, value) => worker.call("session/configure", { session, id, value }),
    close,
    [Symbol.asyncDispose]: close,
  };
  const onState = (state: SessionState) => updateMirror(remote, state);
  const listener = new OrderedListener(onEvent);
  routes.sessions.set(session, { ...bindHandlers({ onPermission, onQuestion }), onState });
  routes.streams.set(session, { push: (event) => listener.push(event), caughtUp: () => listener.busy });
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
