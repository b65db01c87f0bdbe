import {
  defineHandler,
  definePlugin,
  type Plugin,
  type PluginHandler,
  promptAgent,
  serveAcp,
} from "@rollcall/acp-host";
import { type ProbeAnswer, probeAgent, probeAnswerSchema } from "@rollcall/acp-probe";
import { connectOptions, grok, kimi, minimax } from "@rollcall/engine-profiles";
import * as z from "zod/mini";

/** The `echo` engine. Rollcall calls this in a process of its own. */
export function providerBridge(): void {
  serveAcp(promptAgent({ info: { name: "echo", version: "1.0.0" }, prompt: ({ text, say }) => say(text) }));
}

/** The host entry: engines to register, and calls to serve in the worker. */
const canary: Plugin<{ probeAgent: PluginHandler<{ engine: string }, ProbeAnswer> }> = definePlugin({
  name: "canary",
  engines: [
    kimi,
    grok,
    minimax,
    // It cannot fork. That is declared on purpose, for the first probe to take away.
    { id: "echo", label: "Echo", capabilities: { fork: true, close: true }, providerBridge: true },
  ],
  handlers: {
    probeAgent: defineHandler({
      input: z.object({ engine: z.string() }),
      output: probeAnswerSchema,
      handle: async (input, { engine, tempDir, signal }) =>
        probeAgent(await connectOptions(engine(input.engine), { cwd: tempDir, signal })),
    }),
  },
});

export default canary;
