import { listAt } from "@rollcall/helpers";
import { modelVendorKeys } from "../../launch/provider-variables.js";
import type { EngineProfile } from "../../profile.js";
import { modelAfterProvider } from "../../usage.js";
import { launchOmp } from "./launch.js";
import { ompRecipe } from "./recipe.js";
import { ompSandbox } from "./sandbox.js";
import { readOmpCall, readOmpFailure, readOmpForm } from "./wire.js";

export const omp: EngineProfile = {
  id: "omp",
  label: "oh-my-pi",
  command: "omp",
  args: ["acp"],
  source: "measured",
  reports: { tokens: "after-turn", cost: "after-turn" },
  protectedPaths: [".omp", ".pi", "~/.omp"],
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
  install: { command: "bun install -g @oh-my-pi/pi-coding-agent", dirs: ["~/.bun/bin"] },
  passEnv: modelVendorKeys,
  takes: { apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchOmp,
  recipe: ompRecipe,
  sandbox: ompSandbox,
  limits: [
    {
      id: "unasked-commands",
      text: "Once a subagent has been approved, it runs its own tools without asking.",
    },
  ],
  dialect: {
    readsUnasked: true,
    // With no provider a session opens all the same.
    isLoggedOut: ({ models }) => models.length === 0,
    readToolCall: readOmpCall,
    readPermissionForm: readOmpForm,
    readFailure: readOmpFailure,
    readModel: modelAfterProvider,
    spendsUncounted: ({ input }) => listAt(input, "tasks").length > 0,
  },
};
