import type { EngineProfile } from "../profile.js";
import { auggie } from "./auggie/profile.js";
import { claude } from "./claude/profile.js";
import { cline } from "./cline/profile.js";
import { codex } from "./codex/profile.js";
import { copilot } from "./copilot/profile.js";
import { cursor } from "./cursor/profile.js";
import { droid } from "./droid/profile.js";
import { gemini } from "./gemini/profile.js";
import { grok } from "./grok/profile.js";
import { hermes } from "./hermes/profile.js";
import { kilo } from "./kilo/profile.js";
import { kimi } from "./kimi/profile.js";
import { minimax } from "./minimax/profile.js";
import { omp } from "./omp/profile.js";
import { opencode } from "./opencode/profile.js";
import { pi } from "./pi/profile.js";
import { qoder } from "./qoder/profile.js";
import { qwen } from "./qwen/profile.js";

export {
  auggie,
  claude,
  cline,
  codex,
  copilot,
  cursor,
  droid,
  gemini,
  grok,
  hermes,
  kilo,
  kimi,
  minimax,
  omp,
  opencode,
  pi,
  qoder,
  qwen,
};

/** Every built-in engine: the measured ones, then the documented ones. */
export const engines: readonly EngineProfile[] = [
  kimi,
  grok,
  claude,
  codex,
  gemini,
  opencode,
  qwen,
  copilot,
  omp,
  kilo,
  cline,
  pi,
  minimax,
  cursor,
  hermes,
  droid,
  auggie,
  qoder,
];
