import { modelVendorKeys } from "../../launch/provider-variables.js";
import type { EngineProfile, LaunchContext, LaunchSettings } from "../../profile.js";

export const omp: EngineProfile = {
  id: "omp",
  label: "oh-my-pi",
  command: "omp",
  args: ["acp"],
  source: "documented",
  protectedPaths: [".omp", ".pi"],
  capabilities: {
    fork: true,
    loadSession: true,
    resume: true,
    list: true,
    close: true,
    promptImage: true,
    embeddedContext: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: { command: "bun install -g @oh-my-pi/pi-coding-agent" },
  passEnv: modelVendorKeys,
  limits: [
    {
      id: "approvals-as-questions",
      text: "It asks about most tools other than the shell by elicitation, so those approvals go to the question handler and not to the policy, and are refused without one.",
    },
    {
      id: "unasked-commands",
      text: "Once a subagent has been approved, it runs its own tools without asking.",
    },
  ],
  launch: askAboutEveryTool,
  // With no provider a session opens all the same.
  dialect: { isLoggedOut: ({ models }) => models.length === 0 },
};

/** Its default is to approve everything, and the mode is fixed at launch. A caller's own choice stands. */
function askAboutEveryTool({ args }: LaunchContext): LaunchSettings {
  const chosen = args.some((arg) => /^--(approval-mode(=|$)|yolo$|auto-approve$)/.test(arg));
  return chosen ? {} : { args: [...args, "--approval-mode", "always-ask"] };
}
