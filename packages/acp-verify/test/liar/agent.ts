// A small agent that really calls the model and really uses its tools, but for the one lie that `LIE` names.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Call, serveAgent } from "@rollcall/acp-testkit";
import { lying } from "./lies.js";
import { type ServerEntry, toolsOf } from "./mcp-client.js";
import { type OpenSession, runTurn } from "./turn.js";

const sessions = new Map<string, OpenSession>();
const models = ["small", "large"];
const hidden = new Set<string>();
const historyFile = (id: unknown) => join(homedir(), "sessions", `${String(id)}.history`);
const savedHistory = (id: unknown): object[] => JSON.parse(readFileSync(historyFile(id), "utf8"));

async function open(call: Call, history: object[], trusted?: boolean): Promise<undefined> {
  const servers = (call.params.mcpServers ?? []) as ServerEntry[];
  const tools = await Promise.all(servers.map((server) => toolsOf(server).catch(() => [])));
  sessions.set(call.sessionId, { history, mcpTools: tools.flat(), trusted });
}

function reopen(call: Call, forgets: boolean): Promise<undefined> {
  return open(call, forgets ? [] : savedHistory(call.sessionId), lying("stops asking once reopened"));
}

function historyOfFork({ params }: Call): object[] {
  if (lying("forks into the parent")) return sessions.get(String(params.sessionId))?.history ?? [];
  return lying("forks with no history") ? [] : savedHistory(params.sessionId);
}

serveAgent({
  info: { name: "liar", version: "1.2.3" },
  capabilities: process.env.MODEST ? [] : "all",
  models,
  stateDir: join(homedir(), "sessions"),
  on: {
    initialize: (call) => ({
      ...Object(call.byDefault()),
      ...(lying("sends a bad frame") && { authMethods: [{}] }),
      _meta: { steering: { supported: lying("drops a steering message") } },
    }),
    "_session/steering": () => ({ outcome: "injected" }),
    "session/new": (call) => open(call, []),
    "session/set_config_option": ({ params }) => {
      if (!models.includes(String(params.value)) && !lying("takes any model"))
        throw new Error("No such model");
    },
    "session/fork": (call) => open(call, historyOfFork(call)),
    "session/resume": (call) => reopen(call, lying("resumes but forgets")),
    "session/load": async (call) => {
      await reopen(call, lying("replays but forgets"));
      return lying("loads with no replay") ? {} : undefined;
    },
    "session/list": (call) => {
      const all = (call.byDefault() as { sessions: { sessionId: string }[] }).sessions;
      return { sessions: all.filter(({ sessionId }) => !hidden.has(sessionId) && !lying("lists nothing")) };
    },
    "session/close": ({ sessionId }) => {
      if (!lying("only says that it closed")) sessions.delete(sessionId);
    },
    "session/delete": ({ sessionId }) =>
      lying("only hides what it deletes") ? hidden.add(sessionId) && {} : undefined,
    "session/prompt": async (call) => {
      const session = sessions.get(call.sessionId);
      if (!session) throw new Error("That session is not open");
      if (lying("keeps the stream after a cancel")) {
        call.signal.addEventListener("abort", () => call.respond({ result: { stopReason: "cancelled" } }));
      }
      const result = await runTurn(call, session);
      writeFileSync(historyFile(call.sessionId), JSON.stringify(session.history));
      return result;
    },
  },
});

if (lying("needs to write in its home")) writeFileSync(join(homedir(), "started"), "");
if (lying("logs to stdout")) process.stdout.write("starting up\n");
if (lying("exits with an error")) process.stdin.prependListener("end", () => process.exit(1));
if (lying("outlives its input")) {
  process.stdin.removeAllListeners("end");
  setInterval(() => {}, 1000);
}
if (lying("leaves a daemon")) {
  // With no parent, group or variable in common, nothing leads to it. It ends when the lab is removed.
  const loop = `while [ -d '${homedir()}' ]; do sleep 1; done &`;
  spawn("/bin/sh", ["-c", loop], { detached: true, stdio: "ignore", env: {} });
}
