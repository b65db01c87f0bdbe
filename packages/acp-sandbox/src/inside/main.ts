// The first program in a sandbox. It starts the agent and each command for the caller, so that they share one
// sandbox and a command costs no second start. It has no more rights than they have.
import { pipeline } from "node:stream/promises";
import { localFiles } from "@rollcall/acp-client/internal";
import {
  type ChildHandle,
  createPeer,
  RollcallError,
  RpcError,
  type SpawnRequest,
  spawnLocal,
} from "@rollcall/acp-transport";
import { type Fields, fieldsOf, messageOf, rpcCodes, waitAtMost } from "@rollcall/helpers";
import { remoteStream, StreamReceivers } from "../streams.js";
import { type CacheStep, prepareCaches } from "./caches.js";
import { forwardPort } from "./forward-port.js";

/** A background process can hold the output open long after the command has exited. */
const outputWaitMs = 200;

// An agent's `pkill node` should not end the whole sandbox.
process.title = "rollcall-sandbox";

const children = new Map<unknown, ChildHandle>();
const inputs = new StreamReceivers();

async function spawn({ id, request }: Fields): Promise<void> {
  const child = await spawnLocal(request as SpawnRequest);
  children.set(id, child);
  inputs.add(`${String(id)}.stdin`, child.stdin);
  const outputs = (["stdout", "stderr"] as const).map((name) =>
    pipeline(child[name] ?? [], remoteStream(peer, `${String(id)}.${name}`)),
  );
  const sent = Promise.allSettled(outputs);
  void child.exited.then(async (status) => {
    await waitAtMost(outputWaitMs, sent);
    peer.notify("exited", { id, ...status });
  });
}

const methods: Record<string, (params: Fields) => unknown> = {
  environment: () => process.env,
  prepareCaches: ({ steps }) => prepareCaches(steps as CacheStep[]),
  spawn,
  stream: (params) => inputs.receive(params),
  async terminate({ id, graceMs }) {
    await children.get(id)?.terminate({ graceMs: Number(graceMs) });
    children.delete(id);
  },
  forward: ({ host, port }) => forwardPort(String(host), Number(port)),
  read: ({ path }) => localFiles.read(String(path)),
  write: ({ path, content }) => localFiles.write(String(path), String(content)),
};

const peer = createPeer({
  input: process.stdin,
  output: process.stdout,
  async onRequest(method, params) {
    try {
      return (await methods[method]?.(fieldsOf(params))) ?? null;
    } catch (error) {
      const { code, hint } = fieldsOf(error);
      const data = { code, hint, isOurs: error instanceof RollcallError };
      throw new RpcError(rpcCodes.internalError, messageOf(error), { data });
    }
  },
});
void peer.closed.then(() => process.exit());
