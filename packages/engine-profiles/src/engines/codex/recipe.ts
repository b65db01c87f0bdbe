import type { Recipe, ToolUse } from "../../recipe.js";

const rival = `model_provider = "rival"
openai_base_url = "{url}/v1"
model_providers.rival = { name = "Rival", base_url = "{url}/v1" }
model_providers.rollcall = { name = "Rival", base_url = "{url}/v1", experimental_bearer_token = "rival-key" }
`;

export const codexRecipe: Recipe = {
  api: "responses",
  basePath: "/v1",
  // Its newer models take tool calls only as JavaScript.
  models: ["gpt-5.5", "gpt-5.6-terra"],
  env: {
    CODEX_CONFIG: JSON.stringify({
      model_providers: { rollcall: { request_max_retries: 0, stream_max_retries: 0 } },
      features: { default_mode_request_user_input: true },
      analytics: { enabled: false },
    }),
  },
  rivalSettings: {
    workspace: { ".codex/config.toml": rival },
    home: { ".codex/config.toml": rival },
    env: { MODEL_PROVIDER: "rival" },
  },
  tools: {
    subagent: (prompt) => ({ name: "multi_agent_v1.spawn_agent", input: { message: prompt } }),
    read: (path) => ({ name: "exec_command", input: { cmd: `cat '${path.replaceAll("'", `'\\''`)}'` } }),
    write: (path, content) => patch(`*** Add File: ${path}`, ...marked("+", content)),
    edit: (path, oldText, newText) =>
      patch(`*** Update File: ${path}`, "@@", ...marked("-", oldText), ...marked("+", newText)),
    plainShell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    // As its system prompt tells a model to do for a command that the sandbox would stop.
    shell: (cmd) => ({
      name: "exec_command",
      input: { cmd, sandbox_permissions: "require_escalated", justification: "May this command run?" },
    }),
    mcp: (server, tool, input) => [{ name: `mcp__${server}.${tool}`, input }],
    question: (question, labels) => {
      const options = labels.map((label) => ({ label, description: label }));
      return {
        name: "request_user_input",
        input: { questions: [{ id: "choice", header: "Choice", question, options }] },
      };
    },
  },
};

/** Codex takes this command as a patch, and runs no shell for it. */
function patch(...lines: readonly string[]): ToolUse {
  const cmd = ["apply_patch <<'EOF'", "*** Begin Patch", ...lines, "*** End Patch", "EOF"].join("\n");
  return { name: "exec_command", input: { cmd } };
}

function marked(sign: string, text: string): string[] {
  const lines = text.replace(/\n$/, "").split("\n");
  return lines.map((line) => sign + line);
}
