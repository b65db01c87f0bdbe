// Usage: node server.js [ENGINE]. The agent works in the current folder. docs/guides/server.md explains it.
import { createHash, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { loadSetup } from "@rollcall/acp-host/setup";
import { createRuntime } from "@rollcall/acp-runtime";
import { demoAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";
import { sendFile } from "./files.js";

/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {import("node:http").ServerResponse} Response */

const maxBodyBytes = 1_000_000;

/** @type {(error: Error & { hint?: string }) => string} */
const explain = (error) => [error.message, error.hint].filter(Boolean).join("\n");

/** @type {(error: Error) => never} */
function quit(error) {
  console.error(explain(error));
  process.exit(2);
}

const engine = process.argv[2] ?? "demo";
// A conversation belongs to one folder, so each folder gets its own name.
const folder = createHash("sha256").update(process.cwd()).digest("hex").slice(0, 8);
const name = `web-${engine.replace(/[^\w.-]/g, "-").slice(0, 60)}-${folder}`;

const setup = await loadSetup({ engines: [defineEngine({ id: "demo", ...demoAgent() })] }).catch(quit);
const runtime = createRuntime({ setup });
const conversation = await runtime.open(name, { engine, cwd: ".", holdRequests: true }).catch(quit);

for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => void runtime.close({ keepQueue: true }).finally(() => process.exit()));

/** @type {(request: Request, response: Response) => Promise<unknown>} */
async function respond(request, response) {
  const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
  const route = `${request.method} ${pathname}`;
  if (request.method === "GET" && pathname !== "/events") return sendFile(pathname, response);
  if (!isToken(searchParams.get("token") ?? "")) return response.writeHead(401).end("The token is wrong.");
  if (route === "GET /events") return sendEvents(request, response);
  if (!(Number(request.headers["content-length"]) <= maxBodyBytes))
    return response.writeHead(413).end(`A request must give its length, of at most ${maxBodyBytes} bytes.`);

  // Only these fields are read, so a page cannot choose the agent's settings.
  const { id, answer, text, key } = /** @type {Record<string, string>} */ (await json(request));
  if (route === "POST /prompt") await conversation.prompt(text ?? "", { key, collect: false }).stored();
  else if (route === "POST /answer") await conversation.answer(id ?? "", answer ?? "");
  else if (route === "POST /cancel") await conversation.cancel(id);
  else response.statusCode = 404;
  return response.end();
}

/** @type {(request: Request, response: Response) => Promise<void>} */
function sendEvents(request, response) {
  const left = new AbortController();
  const after = Number(request.headers["last-event-id"] ?? 0);
  const events = conversation.events({ after, signal: left.signal });
  const hello = { engine: conversation.engine, cwd: conversation.cwd, seq: conversation.status.seq };
  response.writeHead(200, { "content-type": "text/event-stream" }).on("close", () => left.abort());
  return pipeline(async function* () {
    yield `retry: 1000\nevent: hello\ndata: ${JSON.stringify(hello)}\n\n`;
    for await (const event of events) yield `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
  }, response);
}

/** @param {string} given */
function isToken(given) {
  const hash = (/** @type {string} */ text) => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(given), hash(address.token));
}

const server = createServer((request, response) => {
  respond(request, response).catch(
    (error) => response.headersSent || response.writeHead(400).end(explain(error)),
  );
});

/** @param {{ port: number, token: string }} wanted */
async function listen({ port, token }) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { port: /** @type {import("node:net").AddressInfo} */ (server.address()).port, token };
}

// It comes back at the same address, so open tabs go on after a restart. If the port is taken, the token is new too.
const addressFile = join(setup.stateDir, `${name}.address.json`);
const address = await readFile(addressFile, "utf8")
  .then((saved) => listen(JSON.parse(saved)))
  .catch(() => listen({ port: 0, token: randomUUID() }));
await writeFile(addressFile, JSON.stringify(address), { mode: 0o600 });
console.log(`http://127.0.0.1:${address.port}/#${address.token}`);
