import { enterAskingMode } from "../../approval/asking-mode.js";
import { modelVendorKeys } from "../../launch/provider-variables.js";
import type { EngineProfile } from "../../profile.js";
import { readHermesFailure } from "./turns.js";

export const hermes: EngineProfile = {
  id: "hermes",
  label: "Hermes Agent",
  command: "hermes",
  args: ["acp"],
  source: "documented",
  protectedPaths: [".hermes"],
  capabilities: { fork: true, loadSession: true, resume: true, list: true, promptImage: true },
  install: { command: "uv tool install 'hermes-agent[acp]'" },
  // With this, it would not ask before any command.
  env: { HERMES_YOLO_MODE: undefined },
  passEnv: ["HERMES_*", ...modelVendorKeys],
  // Some versions start the user's MCP servers before they answer, which has taken over a minute.
  timeouts: { initializeMs: 120_000 },
  limits: [
    { id: "unasked-commands", text: "It asks only before the commands that it deems dangerous." },
    {
      id: "errors-as-text",
      text: "It reports a failure as message text, so an answer whose last chunk starts with `Error: ` is taken for one.",
    },
    {
      id: "permission-timeout",
      text: "It takes a request to run a command as denied after a minute with no answer.",
    },
    {
      id: "silent-new-session",
      text: "Asked to resume a session that it does not know, it starts a new one and does not say so.",
    },
  ],
  dialect: {
    loginCommand: "hermes acp --setup",
    readFailure: readHermesFailure,
    usage: "cumulative",
    readModel: (id) => id?.slice(id.indexOf(":") + 1),
    // Its other modes edit without asking, and older versions have no modes.
    applyApproval: async (session) => {
      if (session.modes.length > 0) await enterAskingMode(session);
    },
  },
};
