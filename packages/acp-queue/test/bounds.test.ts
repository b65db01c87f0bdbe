import { loadSetup } from "@rollcall/acp-host/setup";
import { expect, test } from "vitest";
import { isFetchable, parseWork, type SentSpec } from "../src/work.js";
import { type WorkerSpec, withinBounds } from "../src/worker/bounds.js";

const setup = await loadSetup({ config: false });
const fit = (asked: Partial<SentSpec>, worker: WorkerSpec, defaults = {}) =>
  withinBounds({ prompt: "Fix", ...asked }, worker, { ...setup, defaults });

test.each<[Partial<SentSpec>, WorkerSpec, object]>([
  [{}, {}, { approve: "edits", sandbox: true }],
  [{}, { approve: "reads" }, { approve: "reads" }],
  [{ approve: "all", mode: "plan" }, {}, { approve: "all", mode: "plan" }],
  [{ allow: ["execute:ls"] }, { allow: ["execute:ls"] }, { approve: "edits", allow: ["execute:ls"] }],
  [{ deny: ["fetch"] }, { deny: ["execute:rm"] }, { deny: ["execute:rm", "fetch"] }],
  [{ sandbox: true }, { sandbox: false }, { sandbox: true }],
  [{ sandbox: { readOnly: false } }, { sandbox: { readOnly: true } }, { sandbox: { readOnly: true } }],
  [
    { sandbox: { allowHosts: ["a.test"] } },
    { sandbox: { allowHosts: ["a.test"] } },
    { sandbox: { allowHosts: ["a.test"] } },
  ],
  [
    { limits: { steps: 9, tokens: 0 } },
    { limits: { steps: 5, tokens: 5, cost: 1 } },
    { limits: { steps: 5, tokens: 0, cost: 1 } },
  ],
  [
    { timeoutMs: 0, checkTimeoutMs: 5 },
    { timeoutMs: 9, checkTimeoutMs: 9 },
    { timeoutMs: 9, checkTimeoutMs: 5 },
  ],
])("%j on a worker with %j gets %j", (asked, worker, expected) => {
  expect(fit(asked, worker)).toMatchObject(expected);
});

test.each<[Partial<SentSpec>, WorkerSpec]>([
  [{ approve: "all" }, { approve: "edits" }],
  [{ approve: { allow: ["all"] } }, { approve: "edits" }],
  [{ allow: ["execute"] }, { approve: "edits", allow: ["execute:ls"] }],
  [{ mode: "yolo" }, { approve: "edits" }],
  [{ mode: "yolo" }, { deny: ["execute:rm"] }],
  [{ sandbox: false }, {}],
  [{ sandbox: { allowWrite: ["/"] } }, { sandbox: { allowWrite: ["/cache"] } }],
  [{ sandbox: { allowRead: ["~/.ssh"] } }, {}],
  [{ sandbox: { allowSockets: true } }, {}],
])("%j is refused by a worker with %j", (asked, worker) => {
  expect(() => fit(asked, worker)).toThrow("The worker does not allow");
});

test("the config's policy bounds a task, and the config cannot turn the sandbox off", () => {
  expect(() => fit({ approve: "all" }, {}, { approve: "edits" })).toThrow("does not allow");
  expect(fit({}, {}, { sandbox: false }).sandbox).toBe(true);
});

test("a worker fetches only plain URLs on the network", () => {
  const good = ["https://a.test/o/r.git", "ssh://git@a.test:22/r", "git@a.test:o/r.git", "git://a.test/r"];
  const bad = [
    "/srv/r",
    "file:///srv/r",
    "ext::sh",
    "https://me:pw@a.test/r",
    "https://a.test/r?token=1",
    "ssh://-o/r",
    "https://a.test/o/../r",
  ];
  expect([...good, ...bad].filter(isFetchable)).toEqual(good);
});

test("a job names no program, variable or file", () => {
  const source = { commit: "a".repeat(40), name: "r", subfolder: "a/b" };
  const parse =
    (spec: object, more = {}) =>
    () =>
      parseWork({ format: 1, spec: { prompt: "Fix", ...spec }, source: { ...source, ...more } });
  expect(parse({ model: "claude-opus-4[1m]" })).not.toThrow();
  for (const name of [
    "engine",
    "bin",
    "env",
    "cwd",
    "host",
    "mcpConfig",
    "patchFile",
    "copy",
    "attachments",
    "launch",
  ])
    expect(parse({ [name]: "x" })).toThrow(name);
  for (const more of [{ subfolder: "../x" }, { subfolder: "/x" }, { name: ".." }, { commit: "--help" }])
    expect(parse({}, more)).toThrow("A queue cannot run");
});
