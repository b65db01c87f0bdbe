import type { EngineProfile } from "../../profile.js";
import { readHermesFailure } from "./turns.js";

export const hermes: EngineProfile = {
  id: "hermes",
  label: "Hermes Agent",
  command: "hermes",
  args: ["acp"],
  source: "documented",
  capabilities: { fork: true, loadSession: true, resume: true, list: true },
  install: { command: "uv tool install 'hermes-agent[acp]'" },
  passEnv: ["HERMES_*"],
  // It starts the user's MCP servers before it answers, which has taken over a minute.
  timeouts: { initializeMs: 120_000 },
  limits: [
    { id: "unasked-commands", text: "It asks only before the commands that it deems dangerous." },
    {
      id: "errors-as-text",
      text: "It reports a failure as message text, so an answer whose last chunk starts with `Error: ` is taken for one.",
    },
  ],
  dialect: { loginCommand: "hermes acp --setup", readFailure: readHermesFailure },
};
