import type { SessionOptions } from "@rollcall/acp-client";

/** An `ask` rule beats the `allow` rules in the user's and the workspace's settings, which would skip our policy. */
const askedTools = [
  "Bash",
  "PowerShell",
  "Monitor",
  "Edit",
  "Write",
  "NotebookEdit",
  "EnterWorktree",
  "ExitWorktree",
  "CronCreate",
  "WebFetch",
  "WebSearch",
  "mcp__*",
];

/** Options for the SDK under the adapter. They last for the session, and reach no settings file. */
export function claudeSessionMeta({ outputSchema }: SessionOptions = {}): Record<string, unknown> {
  const options = {
    settings: {
      permissions: { ask: askedTools },
      sandbox: { autoAllowBashIfSandboxed: false },
      useAutoModeDuringPlan: false,
    },
    // Unless these two are named it searches with shell commands, which `reads` refuses.
    allowedTools: ["Glob(./**)", "Grep(./**)"],
    // Each suggestion costs a model request after the turn.
    promptSuggestions: false,
    // The answer is the input of a tool, which must be an object.
    ...(outputSchema?.type === "object" && { outputFormat: { type: "json_schema", schema: outputSchema } }),
  };
  return { claudeCode: { options } };
}
