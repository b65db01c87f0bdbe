import type { EngineProfile } from "../profile.js";
import { grok } from "./grok/profile.js";
import { kimi } from "./kimi/profile.js";

/** Every built-in engine: the measured ones, then the documented ones. */
export const engines: readonly EngineProfile[] = [kimi, grok];
