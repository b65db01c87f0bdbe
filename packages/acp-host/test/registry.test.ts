import { deepStrictEqual } from "node:assert";
import { type Capabilities, capabilityNames, RollcallError } from "@rollcall/acp-client";
import type { ProbeAnswer } from "@rollcall/acp-probe";
import { defineEngine, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { createRegistry, type HostEngine, type RegistryChange, type RegistryOptions } from "../src/index.js";

const forking = defineEngine({ id: "forking", command: "x", capabilities: { fork: true, resume: true } });
const plain = defineEngine({ id: "plain", command: "x", capabilities: { resume: true } });
const absent: ProbeAnswer = { reachable: false, code: "not-installed", reason: "Not here" };

function claiming(...claims: string[]): ProbeAnswer {
  const capabilities = Object.fromEntries(capabilityNames.map((name) => [name, claims.includes(name)]));
  const facts = {
    protocolVersion: 1,
    agent: { name: "Agent", version: "2.0" },
    authMethods: [],
    durationMs: 1,
  };
  return { reachable: true, ...facts, capabilities: capabilities as Capabilities, raw: {} };
}

/** A host whose every answer, exit and refusal the test decides, so that their order is exact. */
class PuppetHost {
  probes: {
    id: string;
    options?: EngineOptions;
    settle(this: void, answer: ProbeAnswer | Promise<never>): void;
  }[] = [];
  attempts: number[] = [];
  refuses = false;
  closes = 0;
  exit = () => {};

  connect = async () => {
    this.attempts.push(performance.now());
    if (this.refuses) throw new RollcallError("host-unreachable", "No route");
    return {
      closed: new Promise<RollcallError>((resolve) => {
        this.exit = () => resolve(new RollcallError("exited", "It exited"));
      }),
      probe: (engine: HostEngine, options?: EngineOptions) =>
        new Promise<ProbeAnswer>((settle) =>
          this.probes.push({ id: (engine as EngineProfile).id, options, settle }),
        ),
      close: async () => {
        this.closes++;
        this.exit();
      },
    };
  };

  get asked(): string[] {
    return this.probes.map(({ id }) => id);
  }

  async answer(answers: Record<string, ProbeAnswer | Error>): Promise<void> {
    await pass(0);
    const due = this.probes.filter(({ id }) => id in answers);
    deepStrictEqual(
      due.map(({ id }) => id),
      Object.keys(answers),
    );
    this.probes = this.probes.filter((probe) => !due.includes(probe));
    for (const { id, settle } of due) {
      const answer = answers[id] ?? absent;
      settle(answer instanceof Error ? Promise.reject(answer) : answer);
    }
    await pass(0);
  }
}

const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

function open(host = new PuppetHost(), options: Partial<RegistryOptions> = {}) {
  const errors: string[] = [];
  const changes: RegistryChange[] = [];
  const registry = createRegistry({
    engines: [forking, plain],
    hosts: { box: host.connect },
    onError: ({ code }, { engine = "host" }) => errors.push(`${engine} ${code}`),
    ...options,
  });
  const unsubscribe = registry.subscribe((change) => changes.push(change));
  onTestFinished(() => registry.close());
  const forks = (id = "forking", name = "box") => registry.get(name, id).capabilities.fork;
  return { host, registry, errors, changes, forks, unsubscribe };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe("narrowing", () => {
  it("has every declaration live before any host has answered", () => {
    const { registry } = open();
    expect(registry.list("box")).toMatchObject([
      { host: "box", engine: forking, capabilities: { fork: true, list: false }, changes: [] },
      { host: "box", engine: plain, capabilities: { fork: false, resume: true }, changes: [] },
    ]);
    expect(registry.answer("box", "plain")).toBeUndefined();
    expect(() => registry.get("box", "plane")).toThrow('no engine "plane"');
    expect(() => registry.list("bix")).toThrow('no host "bix"');
  });

  it("re-registers in place only what differs, and tells a subscriber why", async () => {
    const { host, registry, changes } = open();
    const before = registry.list("box");
    await host.answer({ forking: claiming("resume"), plain: claiming("resume") });
    const after = registry.list("box");
    expect(after[0]).toMatchObject({ engine: forking, capabilities: { fork: false, resume: true } });
    expect(after[1]).toBe(before[1]);
    expect(changes).toEqual([
      { previous: before[0], registration: after[0], reason: expect.stringMatching(/Agent 2.0.*fork/) },
    ]);
  });

  it("never adds what an agent merely claims", async () => {
    const { host, registry, changes, forks } = open();
    await host.answer({ plain: claiming("fork", "resume") });
    expect(registry.answer("box", "plain")).toMatchObject({ capabilities: { fork: true } });
    expect(forks("plain")).toBe(false);
    expect(changes).toEqual([]);
  });

  it("keeps what it knows when an agent is absent, and restores what an update brings back", async () => {
    const { host, registry, changes, forks } = open();
    const declared = registry.get("box", "plain");
    for (const answer of [claiming("resume"), absent, claiming("resume")]) {
      await host.answer({ forking: answer, plain: absent });
      expect(forks()).toBe(false);
      registry.refresh();
    }
    await host.answer({ forking: claiming("fork", "resume"), plain: absent });
    expect(forks()).toBe(true);
    expect(changes.map(({ reason }) => reason)).toEqual([
      expect.any(String),
      "forking advertises fork again.",
    ]);
    expect(registry.get("box", "plain")).toBe(declared);
  });

  it("narrows each host on its own", async () => {
    const [old, recent] = [new PuppetHost(), new PuppetHost()];
    const { forks } = open(old, { hosts: { old: old.connect, recent: recent.connect } });
    await old.answer({ forking: claiming() });
    await recent.answer({ forking: claiming("fork") });
    expect([forks("forking", "old"), forks("forking", "recent")]).toEqual([false, true]);
  });

  it("lets no engine that hangs or fails, and no subscriber that throws, cost another", async () => {
    const third = defineEngine({ id: "third", command: "x", capabilities: { fork: true } });
    const { host, registry, errors, forks, changes, unsubscribe } = open(undefined, {
      engines: [plain, forking, third],
    });
    unsubscribe();
    registry.subscribe(() => {
      throw new Error("Oops");
    });
    const heard: string[] = [];
    registry.subscribe(({ registration }) => heard.push(registration.engine.id));
    await host.answer({ forking: new RollcallError("unknown-engine", "Who?"), third: claiming() });
    expect([forks(), forks("third")]).toEqual([true, false]);
    expect(errors.toSorted()).toEqual(["forking unknown-engine", "third handler-failed"]);
    expect([heard, changes]).toEqual([["third"], []]);
  });
});

describe("when it probes", () => {
  it("once for a connection, and again for the engine whose settings change", async () => {
    const { host, registry, forks } = open();
    await host.answer({ forking: claiming("fork"), plain: absent });
    await registry.settled();
    await pass(3_600_000);
    expect(host.asked).toEqual([]);

    registry.configure("box", "forking", { bin: "/old" });
    registry.configure("box", "plain", {});
    await pass(0);
    expect(host.probes).toMatchObject([{ id: "forking", options: { bin: "/old" } }]);
    await host.answer({ forking: claiming() });
    expect(forks()).toBe(false);
  });

  it("queues a pass behind the running one, and drops the answer to older settings", async () => {
    const { host, registry, changes } = open();
    await pass(0);
    registry.configure("box", "forking", { bin: "/second" });
    registry.configure("box", "forking", { bin: "/third" });
    await host.answer({ forking: claiming() });
    expect(host.asked).toEqual(["plain"]);
    expect(registry.answer("box", "forking")).toBeUndefined();

    await host.answer({ plain: absent });
    expect(host.probes).toMatchObject([{ id: "forking", options: { bin: "/third" } }]);
    expect(changes).toEqual([]);
  });

  it("after a worker exits, dropping what the old one still answers", async () => {
    const { host, changes, forks } = open();
    await pass(0);
    host.exit();
    await pass(1000);
    await host.answer({ forking: claiming(), plain: claiming() });
    expect(changes).toEqual([]);
    await host.answer({ forking: claiming("resume"), plain: absent });
    expect(forks()).toBe(false);
  });

  it("never after it is closed", async () => {
    const { host, registry, changes, errors } = open();
    await pass(0);
    await registry.close();
    registry.refresh();
    await host.answer({ forking: claiming(), plain: claiming() });
    await pass(3_600_000);
    expect({ changes, errors, host }).toMatchObject({
      changes: [],
      errors: [],
      host: { attempts: [0], closes: 1 },
    });
  });
});

describe("a worker that does not last", () => {
  it("backs off, gives up and changes nothing, until the settings change", async () => {
    const { host, registry, errors, changes, forks } = open(
      Object.assign(new PuppetHost(), { refuses: true }),
    );
    await registry.settled();
    await pass(3_600_000);
    expect(host.attempts.map((ms) => ms / 1000)).toEqual([0, 1, 3, 7, 15, 31, 63, 123]);
    expect(errors).toEqual([...Array(8).fill("host host-unreachable"), "host host-given-up"]);
    expect([changes, forks()]).toEqual([[], true]);

    host.refuses = false;
    registry.configure("box", "plain", { args: ["new"] });
    await host.answer({ plain: absent, forking: claiming() });
    expect(forks()).toBe(false);
  });

  it("backs off too when it starts and then dies, but not after a long life", async () => {
    const { host } = open();
    for (const life of [10, 10, 10, 60_000]) {
      await pass(life);
      host.exit();
      await pass(0);
      await vi.advanceTimersToNextTimerAsync();
    }
    expect(host.attempts).toEqual([0, 1010, 3020, 7030, 68_030]);
  });
});
