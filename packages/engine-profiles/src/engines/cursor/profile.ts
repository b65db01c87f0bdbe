import type { EngineProfile } from "../../profile.js";
import { acceptTodos, askQuestion, createPlan, finishTask, generateImage, showTodos } from "./requests.js";
import { readCursorFailure } from "./turns.js";

export const cursor: EngineProfile = {
  id: "cursor",
  label: "Cursor",
  registryId: "cursor",
  command: "cursor-agent",
  args: ["acp"],
  source: "documented",
  protectedPaths: [".cursor"],
  capabilities: { loadSession: true, list: true, promptImage: true, mcpHttp: true, mcpSse: true },
  install: { command: "curl -fsS https://cursor.com/install | bash" },
  passEnv: ["CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"],
  takes: { apiKey: true },
  launch: ({ apiKey }) => (apiKey ? { env: { CURSOR_API_KEY: apiKey, CURSOR_AUTH_TOKEN: undefined } } : {}),
  // No `authMethods`: `cursor_login` opens a browser when the user is logged out.
  dialect: {
    loginCommand: "cursor-agent login",
    readFailure: readCursorFailure,
    mayNeedVariable: () => false,
    // Without this, every model's id carries its parameters in brackets.
    clientMeta: { parameterizedModelPicker: true },
    requests: {
      "cursor/ask_question": askQuestion,
      "cursor/create_plan": createPlan,
      // These are documented as notifications, but some builds wait for an answer.
      "cursor/update_todos": acceptTodos,
      "cursor/task": finishTask,
      "cursor/generate_image": generateImage,
    },
    notifications: { "cursor/update_todos": showTodos },
  },
};
