import type { ProbeAnswer } from "@rollcall/acp-probe";
import { engines } from "@rollcall/engine-profiles";
import { expect, it } from "vitest";
import { createStyle } from "../src/output/channel.js";
import { rollCall } from "../src/probe/view.js";

const present = {
  reachable: true,
  protocolVersion: 1,
  agent: { version: "0.101.0 (commit 7c61e5bb)" },
  capabilities: {},
  durationMs: 1,
} as ProbeAnswer;
const absent: ProbeAnswer = { reachable: false, code: "not-installed", reason: "" };

it.each([2, engines.length])(
  "gives each of %i present engines one line of 80 columns, and the absent ones a few",
  (count) => {
    const rows = engines.map((engine, index) => ({ engine, answer: index < count ? present : absent }));
    const lines = rollCall(rows, { style: createStyle(false), columns: 80, brief: true });
    expect(lines.filter((line) => /^● .*·/.test(line))).toHaveLength(count);
    expect(lines.length).toBeLessThanOrEqual(count + 8);
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
  },
);
