import { demoTurn } from "../demo/turn.js";
import { serveAgent } from "../server/serve.js";

serveAgent({
  info: { name: "demo", version: "1.0.0" },
  capabilities: ["close", "embeddedContext"],
  models: ["typist", "instant"],
  modes: ["ask", "read-only"],
  on: {
    "session/new": (call) => {
      call.respond({ result: call.byDefault() });
      call.update({
        sessionUpdate: "available_commands_update",
        availableCommands: [{ name: "about", description: "Say what this agent is, and how it is set" }],
      });
    },
    "session/prompt": demoTurn,
  },
});
