import { defineEngine } from "@rollcall/engine-profiles";
import { expect, it, onTestFinished } from "vitest";
import { connectHost, createRegistry, type Host } from "../src/index.js";
import { patiently } from "./support/scratch.js";
import { scriptedEngine } from "./support/start-host.js";

it("narrows through a real worker, and probes again after it ends and after a change of settings", async () => {
  const old = scriptedEngine({ capabilities: ["resume"] });
  const recent = scriptedEngine({ capabilities: "all" });
  const workers: Host[] = [];
  const errors: string[] = [];
  const registry = createRegistry({
    engines: [
      defineEngine({ id: "scripted", ...old.engine, capabilities: { fork: true } }),
      defineEngine({ id: "absent", command: "no-such-agent", capabilities: { fork: true } }),
    ],
    hosts: {
      async local({ signal }) {
        const host = await connectHost({ config: false, signal });
        workers.push(host);
        return host;
      },
      broken: ({ signal }) => connectHost({ prefix: ["no-such-ssh"], signal }),
    },
    backoff: { firstMs: 1, attempts: 3 },
    onError: ({ code }, { host }) => errors.push(`${host} ${code}`),
  });
  onTestFinished(() => registry.close());
  const forks = (host: string) => registry.list(host).map(({ capabilities }) => capabilities.fork);

  expect(forks("local")).toEqual([true, true]);
  await registry.settled();
  expect(forks("local")).toEqual([false, true]);
  expect(registry.answer("local", "absent")).toMatchObject({ code: "not-installed" });

  await workers[0]?.close();
  await expect.poll(() => old.scripted.launches(), patiently).toHaveLength(2);

  registry.configure("local", "scripted", { args: recent.engine.args });
  await registry.settled();
  expect(forks("local")).toEqual([true, true]);
  expect(registry.get("local", "scripted").capabilities.resume).toBe(false);

  await expect.poll(() => errors, patiently).toContain("broken host-given-up");
  expect(errors.filter((error) => error === "broken host-unreachable")).toHaveLength(3);
  expect(forks("broken")).toEqual([true, true]);
});
