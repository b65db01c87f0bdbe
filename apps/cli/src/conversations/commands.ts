import { InvalidArgumentError } from "commander";
import { agentFlags, conversationFlags, launchFlags, sessionFlags, warmForFlag } from "../launch/flags.js";
import {
  actionsIn,
  type CommandSpec,
  formatFlag,
  jsonFlag,
  strictFlag,
  timeoutFlag,
} from "../program/flags.js";

const sessions = () => import("../commands/sessions.js");
const live = () => import("../commands/live-sessions.js");

function seq(value: string): number {
  if (/^\d{1,15}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give an event's seq, which is a whole number.");
}

const storedCommands = actionsIn(sessions, [
  {
    name: "list",
    summary: "list them, newest first",
    flags: [
      {
        syntax: "--native <engine>",
        help: "list this folder's sessions in the engine's own program, for --resume",
      },
      { syntax: "--cwd <dir>", help: "with --native: those of this folder" },
      { syntax: "--endpoint <url>", help: "with --native: start the engine with this model server" },
      { syntax: "--model <model>", help: "the endpoint's model" },
      ...launchFlags,
      jsonFlag,
    ],
  },
  {
    name: "show",
    summary: "print one",
    operands: "<name>",
    flags: [jsonFlag, { syntax: "--markdown", help: "print Markdown" }],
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
  },
  {
    name: "rm",
    summary: "delete their logs",
    operands: "<name...>",
  },
]);

const liveCommands = actionsIn(live, [
  {
    name: "status",
    summary: "print its state, its open requests and its queue",
    operands: "<name>",
    flags: [jsonFlag],
  },
  {
    name: "watch",
    summary: "print its events, until it is idle",
    operands: "<name>",
    flags: [
      { syntax: "--after <seq>", help: "start after this event", parse: seq },
      { syntax: "--follow", help: "go on when it is idle" },
      formatFlag,
    ],
  },
  {
    name: "wait",
    summary: "wait for the last prompt, and give its result and exit code as run would",
    operands: "<name>",
    flags: [
      { syntax: "--turn <id>", help: "wait for this turn" },
      formatFlag,
      strictFlag,
      timeoutFlag("stop waiting after this long; the turn goes on"),
    ],
    examples: ['rollcall run kimi "Fix the build" --session fix --detach', "rollcall sessions wait fix"],
  },
  {
    name: "answer",
    summary: "answer an open request with allow, always, deny or text",
    operands: "<name> <id> <answer>",
    flags: [jsonFlag],
  },
  {
    name: "steer",
    summary: "add text to the running turn, or else queue it",
    operands: "<name> <text>",
    flags: [jsonFlag],
  },
  {
    name: "cancel",
    summary: "cancel the running turn, or the one with this id",
    operands: "<name> [turn]",
    flags: [{ syntax: "--all", help: "cancel the queue too" }, jsonFlag],
  },
  {
    name: "start",
    summary: "start its owner process, which runs what is in its queue",
    operands: "<name> [target]",
    takesArgv: true,
    flags: [
      warmForFlag,
      ...sessionFlags,
      ...agentFlags.filter(({ syntax }) => !syntax.startsWith("--record")),
      jsonFlag,
    ],
  },
  {
    name: "stop",
    summary: "end its owner process and its agent",
    operands: "<name>",
    flags: [jsonFlag],
  },
]);

export const conversationCommands: readonly CommandSpec[] = [
  {
    name: "chat",
    summary: "hold a conversation at the terminal",
    operands: "[target] [message]",
    takesArgv: true,
    flags: [...conversationFlags, ...sessionFlags, ...agentFlags],
    examples: [
      "rollcall chat demo",
      'rollcall chat kimi "Explain @src/main.ts" --session tour',
      "rollcall chat --continue",
    ],
    load: async () => (await import("../chat/chat.js")).chat,
  },
  {
    name: "sessions",
    summary: "list, show, fork, remove, watch or steer conversations",
    subcommands: [...storedCommands, ...liveCommands],
  },
];
