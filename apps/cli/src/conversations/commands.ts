import { agentFlags, conversationFlag, jsonFlag, launchFlags, sessionFlags } from "../program/flags.js";
import type { CommandSpec } from "../program/types.js";

const sessions = () => import("../commands/sessions.js");

export const conversationCommands: readonly CommandSpec[] = [
  {
    name: "chat",
    summary: "hold a conversation at the terminal",
    operands: "[target]",
    takesArgv: true,
    flags: [conversationFlag, ...sessionFlags, ...agentFlags],
    examples: ["rollcall chat demo", "rollcall chat kimi --session refactor --approve edits"],
    load: async () => (await import("../commands/chat.js")).chat,
  },
  {
    name: "sessions",
    summary: "list, show, fork or remove stored conversations",
    subcommands: [
      {
        name: "list",
        summary: "list them, newest first",
        flags: [jsonFlag],
        load: async () => (await sessions()).list,
      },
      {
        name: "show",
        summary: "print one",
        operands: "<name>",
        flags: [jsonFlag, { syntax: "--markdown", help: "print Markdown" }],
        load: async () => (await sessions()).show,
      },
      {
        name: "fork",
        summary: "copy one under a new name",
        operands: "<name> <new>",
        takesArgv: true,
        flags: [
          { syntax: "--replay", help: "carry the history over as text, which works on any engine" },
          { syntax: "--engine <id>", help: "with --replay: go on with this engine" },
          { syntax: "--cwd <dir>", help: "with --replay: go on in this folder" },
          { syntax: "--endpoint <url>", help: "start the engine with this model server" },
          { syntax: "--model <model>", help: "the endpoint's model" },
          ...launchFlags,
          jsonFlag,
        ],
        examples: [
          "rollcall sessions fork refactor second-try",
          "rollcall sessions fork refactor review --replay --engine grok",
        ],
        load: async () => (await sessions()).fork,
      },
      {
        name: "rm",
        summary: "delete their logs",
        operands: "<name...>",
        load: async () => (await sessions()).remove,
      },
    ],
  },
];
