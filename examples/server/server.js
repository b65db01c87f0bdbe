// Usage: node server.js [ENGINE]. The agent works in the current folder. docs/guides/server.md explains it.
import { createHash, randomUUID, timingSafeEqual } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { loadSetup, planSession } from "@rollcall/acp-host/setup";
import { createRuntime } from "@rollcall/acp-runtime";
import { demoAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";

const setup = await loadSetup({ engines: [defineEngine({ id: "demo", ...demoAgent() })] });
const plan = await planSession(setup, { engine: process.argv[2] ?? "demo" }).catch((error) => {
  console.error([error.message, error.hint].filter(Boolean).join("\n"));
  process.exit(2);
});
for (const warning of plan.warnings) console.warn(warning);
const runtime = createRuntime({ stateDir: setup.stateDir, engines: [plan.engine] });
const options = { ...plan.sessionOptions, engine: plan.engine.id, cwd: ".", launch: plan.engineOptions };
// A conversation belongs to one folder, so each folder gets its own name.
const folder = createHash("sha256").update(process.cwd()).digest("hex").slice(0, 8);
const conversation = await runtime.open(`web-${plan.engine.id}-${folder}`, {
  ...options,
  holdRequests: true,
});
process.once("SIGINT", () => void runtime.close({ keepQueue: true }).finally(() => process.exit()));

const token = Buffer.from(randomUUID());
const files = new Map([
  ["/", ["text/html", new URL("index.html", import.meta.url).href]],
  ["/page.js", ["text/javascript", new URL("page.js", import.meta.url).href]],
  ["/view.js", ["text/javascript", import.meta.resolve("@rollcall/acp-runtime/view")]],
]);

/** @type {(request: import("http").IncomingMessage, response: import("http").ServerResponse) => Promise<unknown>} */
async function respond(request, response) {
  const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
  const [type, file] = files.get(pathname) ?? [];
  if (type && file) return response.setHeader("content-type", type).end(await readFile(new URL(file)));
  const given = Buffer.from(searchParams.get("token") ?? "");
  if (given.length !== token.length || !timingSafeEqual(given, token)) return response.writeHead(401).end();
  if (pathname === "/events") {
    const left = new AbortController();
    response.writeHead(200, { "content-type": "text/event-stream" }).on("close", () => left.abort());
    response.flushHeaders();
    const after = Number(request.headers["last-event-id"] ?? 0);
    return pipeline(async function* () {
      for await (const event of conversation.events({ after, signal: left.signal }))
        yield `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
    }, response);
  }
  const body = await text(request);
  if (pathname === "/answer") await conversation.answer(searchParams.get("id") ?? "", body);
  else if (pathname === "/cancel") await conversation.cancel();
  else if (pathname === "/prompt") await conversation.prompt(body, { collect: false }).stored();
  else response.statusCode = 404;
  return response.end();
}

const server = createServer((request, response) => {
  respond(request, response).catch(
    (error) => response.headersSent || response.writeHead(400).end(error.message),
  );
}).listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}/#${token.toString()}`);
});
