import type { EngineProfile } from "../profile.js";
import claude from "./claude/pins.json" with { type: "json" };
import cline from "./cline/pins.json" with { type: "json" };
import codex from "./codex/pins.json" with { type: "json" };
import copilot from "./copilot/pins.json" with { type: "json" };
import gemini from "./gemini/pins.json" with { type: "json" };
import grok from "./grok/pins.json" with { type: "json" };
import kilo from "./kilo/pins.json" with { type: "json" };
import kimi from "./kimi/pins.json" with { type: "json" };
import minimax from "./minimax/pins.json" with { type: "json" };
import omp from "./omp/pins.json" with { type: "json" };
import opencode from "./opencode/pins.json" with { type: "json" };
import pi from "./pi/pins.json" with { type: "json" };
import qwen from "./qwen/pins.json" with { type: "json" };

/** The first package in each file is the agent. The others are what it needs. */
const agents = [
  claude,
  cline,
  codex,
  copilot,
  gemini,
  grok,
  kilo,
  kimi,
  minimax,
  omp,
  opencode,
  pi,
  qwen,
].flatMap((pins) => Object.entries<string>(pins).slice(0, 1));

/** The version that a built-in profile was measured with, also for a profile that extends it. */
export function measuredVersion({ install }: Pick<EngineProfile, "install">): string | undefined {
  const words = install?.command.split(" ") ?? [];
  return agents.find(([name]) => words.includes(name))?.[1];
}
