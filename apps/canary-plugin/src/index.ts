import { definePlugin, type Plugin } from "@rollcall/acp-host";
import { grok, kimi, minimax } from "@rollcall/engine-profiles";

const canary: Plugin = definePlugin({ name: "canary", engines: [kimi, grok, minimax] });

export default canary;
