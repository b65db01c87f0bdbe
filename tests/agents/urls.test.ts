import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, createConnection, createServer } from "node:net";
import { join } from "node:path";
import { childEnvironment, spawnLocal } from "@rollcall/acp-transport";
import { expect, it, vi } from "vitest";
import { labFor, skipUnlessReal } from "./harness.js";

const token = "dummy-token-0451";

const servers = {
  qwen: {
    args: (_usual: readonly string[], port: number) => [
      "serve",
      "--port",
      `${port}`,
      "--token",
      token,
      "--no-web",
    ],
    urls: ["http://HOST/acp", "ws://HOST/acp"],
  },
  grok: {
    args: (usual: readonly string[], port: number) =>
      usual.flatMap((arg) =>
        arg === "stdio" ? ["serve", "--bind", `127.0.0.1:${port}`, "--secret", token] : arg,
      ),
    urls: ["ws://HOST/ws"],
  },
};

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

it.for(Object.entries(servers))(
  "%s's own server takes a tool turn, and asks first",
  async ([id, { args, urls }], test) => {
    skipUnlessReal(id, test);
    const lab = await labFor(id, test);
    const [launch, port] = await Promise.all([lab.connectOptions(), freePort()]);
    const { command, install } = launch;
    const { env } = childEnvironment(launch);
    const server = await spawnLocal({
      command,
      install,
      env,
      args: args(launch.args ?? [], port),
      cwd: lab.workspace,
      purpose: "terminal",
    });
    test.onTestFinished(() => server.terminate({ graceMs: 1000 }));
    server.stdout.resume();
    server.stderr?.resume();
    const listens = async () => {
      const socket = createConnection(port, "127.0.0.1");
      await once(socket, "connect").finally(() => socket.destroy());
    };
    await vi.waitFor(listens, { timeout: 90_000, interval: 250 });

    for (const [index, url] of urls.entries()) {
      const target = url.replace("HOST", `127.0.0.1:${port}`);
      for (const approve of ["none", "all"]) {
        const file = join(lab.workspace, `old-${index}`);
        writeFileSync(file, "");
        const { prompt } = lab.model.script(
          { tool: lab.recipe.tools.shell(`rm ${file}`) },
          { text: "Done." },
        );
        const flags = ["--approve", approve, "--format", "json"];
        const { stdout, stderr, exitCode } = await lab.cli(["run", target, prompt, ...flags], {
          env: { ROLLCALL_AGENT_TOKEN: token },
        });
        const decisions = String(stdout).match(/(?<="decision":")\w+/g);
        expect(decisions, `${target}: ${String(stderr)}`).toEqual([approve === "all" ? "allow" : "deny"]);
        expect(existsSync(file)).toBe(approve === "none");
        // After a denial, one engine goes on and another ends its turn.
        expect(exitCode).toBeOneOf(approve === "all" ? [0] : [0, 6]);
      }
      expect(
        (await lab.cli(["run", target, "Hello"], { env: { ROLLCALL_AGENT_TOKEN: "wrong-token" } })).exitCode,
      ).toBe(5);
    }
  },
);
