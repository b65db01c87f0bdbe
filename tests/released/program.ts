// A user's program, written against the first release. Adapt it only where it uses what the docs do not show.
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { PassThrough } from "node:stream";
import {
  type AgentEvent,
  type ChildHandle,
  type ConnectOptions,
  connect,
  type Dialect,
  type FileAccess,
  type PermissionHandler,
  type PermissionRequest,
  RollcallError,
  type Spawn,
  type ToolCall,
  TurnError,
  type TurnResult,
} from "@rollcall/acp-client";
import { relayAgent } from "@rollcall/acp-client/relay";
import {
  createRegistry,
  definePlugin,
  diagnose,
  promptAgent,
  serveAcp,
  serveBridge,
} from "@rollcall/acp-host";
import { loadSetup } from "@rollcall/acp-host/setup";
import { inspectAgent, narrow, probeAgent, probeAnswerSchema } from "@rollcall/acp-probe";
import { type ConversationSummary, createRuntime, type StoredTurn } from "@rollcall/acp-runtime";
import { demoAgent, scriptedAgent } from "@rollcall/acp-testkit";
import { createMask, createPeer, launch, recordTranscript, spawnLocal } from "@rollcall/acp-transport";
import { type EngineReport, ratchet, renderMarkdown, verifyEngines } from "@rollcall/acp-verify";
import { connectOptions, defineEngine, type EngineProfile, engines } from "@rollcall/engine-profiles";
import { type Recipe, recipes } from "@rollcall/engine-profiles/recipes";
import { resolveExecutable } from "@rollcall/executable-resolver";

const cwd = process.cwd();
const { command, args } = demoAgent();
const dialect: Dialect = { readToolCall: ({ title }) => ({ title: title.toUpperCase() }) };
const demo: EngineProfile = {
  id: "demo",
  label: "Demo",
  command,
  args,
  capabilities: {},
  source: "documented",
};

async function useClient() {
  const spawn: Spawn = async (request): Promise<ChildHandle> => {
    const child = await spawnLocal(request);
    const { stdin, stdout, exited } = child;
    return { stdin, stdout, exited, terminate: (options) => child.terminate(options) };
  };
  const files: FileAccess = { read: (path) => readFile(path, "utf8"), write: writeFile };
  const recording = recordTranscript("transcript.jsonl");
  const options: ConnectOptions = { command, args, spawn, files, dialect, tap: recording.tap };
  const agent = await connect(options);
  const onPermission: PermissionHandler = ({ call }) => (call.kind === "edit" ? "deny" : "allow");
  const session = await agent.newSession({ cwd, model: "instant", approve: "reads", onPermission });

  const turn = session.prompt("Look around");
  const events: AgentEvent[] = [];
  for await (const event of turn) events.push(event);
  const result = await turn.result;
  assert.equal(result.outcome, "completed");
  assert.equal(events.map((event) => (event.type === "text" ? event.text : "")).join(""), result.text);
  assert.equal(result.denied[0]?.title, "SIGN THE ROLL (A DRY RUN)");
  await session.setMode("read-only");
  assert.equal(session.mode, "read-only");
  await assert.rejects(session.setModel("absent"), { code: "invalid-option" });
  await agent.close();
  await recording.close();
  assert.match(await readFile("transcript.jsonl", "utf8"), /session\/prompt/);
}

async function useRelay() {
  const peer = await launch(scriptedAgent({ prompt: [{ result: { stopReason: "max_tokens" } }] }));
  const agent = await relayAgent(peer, { command, initialize: {}, echoed: () => false });
  const { sessionId } = (await agent.request("session/new", { cwd, mcpServers: [] })) as {
    sessionId: string;
  };
  const turn = agent.prompt({ sessionId, prompt: [{ type: "text", text: "Hello" }] });
  turn.allowEmpty();
  assert.deepEqual(await turn.response, { stopReason: "max_tokens" });
  await peer.shutdown();
}

async function useProfilesAndProbe() {
  assert.ok(engines.some(({ id }) => id === "kimi" && recipes[id]));
  const options = await connectOptions(defineEngine({ id: "mine", command, args }), { cwd });
  const answer = probeAnswerSchema.parse(await probeAgent(options));
  assert.equal(narrow({ fork: true, close: true }, answer).changes[0]?.capability, "fork");
  const inspection = await inspectAgent(options);
  assert.equal(inspection.reachable && inspection.model, "typist");
  assert.equal(resolveExecutable({ command: process.execPath }).path, process.execPath);
  assert.equal(createMask(["open-sesame"])("say open-sesame"), "say ***");
}

async function useRuntime() {
  const runtime = createRuntime({
    stateDir: "state",
    engines: [demo],
    connect: async (engine, options) => connect(await connectOptions(engine, options)),
  });
  const conversation = await runtime.open("first", { engine: "demo", model: "instant", approve: "edits" });
  await conversation.prompt("One").result;
  await conversation.release();
  // With no handler, what the policy leaves open is denied at once.
  await conversation.configure({ approve: "reads" });
  assert.equal((await conversation.prompt("Two").result).denied.length, 1);
  assert.equal(conversation.continuation?.via, "replay");
  const forked: ConversationSummary = await runtime.fork("first", "second", { replay: true });
  assert.equal(forked.turnCount, 2);
  await runtime.close();
  const prompts = (await runtime.read("second")).turns.map(({ prompt }) => prompt);
  assert.deepEqual(prompts, ["One", "Two"]);
  await runtime.remove("second");
  assert.equal((await runtime.list()).length, 1);
}

async function useHost() {
  const plugin = definePlugin({ name: "mine", engines: [demo] });
  const setup = await loadSetup({ config: false, engines: [demo] });
  assert.equal(setup.engine("demo").label, plugin.engines?.[0]?.label);
  assert.equal((await diagnose(demo, { cwd })).status, "ready");
  const registry = createRegistry({ engines: [demo] });
  await registry.settled();
  await registry.close();

  const toServer = new PassThrough();
  const toClient = new PassThrough();
  const info = { name: "echo", version: "1.0.0" };
  serveAcp(promptAgent({ info, prompt: ({ say, text }) => say(text) }), {
    input: toServer,
    output: toClient,
  });
  const client = createPeer({ input: toClient, output: toServer });
  const hello = { protocolVersion: 1, clientCapabilities: {} };
  assert.match(JSON.stringify(await client.request("initialize", hello)), /"echo"/);
  client.close();

  const toBridge = new PassThrough();
  const toEditor = new PassThrough();
  const served = serveBridge(demo, { input: toBridge, output: toEditor });
  const editor = createPeer({ input: toEditor, output: toBridge });
  assert.match(JSON.stringify(await editor.request("initialize", hello)), /"demo"/);
  toBridge.end();
  assert.equal((await served).failure, undefined);
}

async function useVerify() {
  const reports = await verifyEngines([demo], { checks: ["cleanStdout"] });
  assert.equal(reports[0]?.checks.cleanStdout?.status, "verified");
  const { recorded } = ratchet({ reports, record: true });
  assert.equal(recorded?.entries[0]?.engine, "demo");
  const byHand: EngineReport = {
    engine: "by-hand",
    checks: { fork: { status: "absent", evidence: "None" } },
  };
  assert.match(renderMarkdown([byHand]), /by-hand/);
}

/** Values that programs build themselves, so a new member of these types has to be optional. */
function buildValues() {
  const call: ToolCall = { id: "1", title: "Run", kind: "execute", status: "pending", paths: [], diffs: [] };
  const request: PermissionRequest = { call, canAlways: false, raw: undefined };
  const partial: TurnResult = {
    outcome: "unknown",
    text: "",
    finalText: "",
    toolCalls: [call],
    denied: [],
    unapproved: [],
  };
  const at = "2026-01-01T00:00:00.000Z";
  const turn: StoredTurn = {
    id: "t1",
    startedAt: at,
    engine: "e",
    prompt: "",
    attachments: [],
    entries: [],
    outcome: "",
  };
  const summary: ConversationSummary = {
    name: "n",
    engine: "e",
    cwd,
    createdAt: at,
    updatedAt: at,
    turnCount: 0,
    title: "",
  };
  const use = (path: string) => ({ name: "tool", input: { path } });
  const tools = { read: use, write: use, edit: use, shell: use };
  const recipe: Recipe = { api: "messages", basePath: "", models: ["first"], tools };
  const error = new TurnError(new RollcallError("timeout", "Too slow", { hint: "Wait" }), partial);
  assert.deepEqual([error.code, error.hint, error.partial], ["timeout", "Wait", partial]);
  return { request, turn, summary, recipe };
}

buildValues();
await Promise.all([useClient(), useRelay(), useProfilesAndProbe(), useRuntime(), useHost(), useVerify()]);
console.log("Everything worked");
