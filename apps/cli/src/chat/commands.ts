import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { ApprovalRules, Approve } from "@rollcall/acp-client";
import type { ConversationControls } from "@rollcall/acp-runtime";
import type { Rewrite } from "@rollcall/acp-task";
import { messageOf } from "@rollcall/helpers";
import { toMarkdown } from "../conversations/transcript.js";
import { chooseTarget } from "../launch/setup.js";
import { stderr } from "../output/channel.js";
import { plural } from "../output/layout.js";
import { literal, plainLine } from "../output/plain.js";
import { usageError } from "../program/errors.js";
import { describeChanges } from "../render/summary.js";
import { patchLines } from "../render/tool.js";
import { findFile } from "./attachments.js";
import type { Input } from "./input.js";
import {
  agentHelpLines,
  approvalLevels,
  choiceLines,
  chosenName,
  engineLines,
  helpLines,
  type Setting,
} from "./slash.js";
import type { StoredChat } from "./stored-chat.js";
import type { TurnChanges } from "./turn-changes.js";

const shownPaths = 10;

/** What our own commands read and change. */
export interface ChatState {
  readonly conversation: ConversationControls;
  /** Where the paths that the user types start from. */
  readonly folder: string;
  /** The files that go with the next message. */
  readonly attached: Set<string>;
  readonly changes: TurnChanges;
  readonly stored: StoredChat;
  readonly input: Input;
  /** Shows that something slow is going on while the task runs. */
  waitFor<Result>(what: string, task: () => Promise<Result>): Promise<Result>;
}

/** Gives the lines to print. `value` is what follows the command's name, and may be empty. */
type Action = (value: string, chat: ChatState, signal: AbortSignal) => string[] | Promise<string[]>;

const done = (text: string) => [`${stderr.style.green("✓")} ${text}`];

const choose =
  (setting: Setting): Action =>
  async (value, { conversation }, signal) => {
    const session = await conversation.start({ signal });
    if (!value) return choiceLines(setting, session);
    await conversation.configure({ [setting]: value });
    return done(
      `The ${setting} is now ${chosenName(setting, conversation.session ?? session) ?? plainLine(value)}`,
    );
  };

const actions: Readonly<Record<string, Action>> = {
  model: choose("model"),
  mode: choose("mode"),
  effort: choose("effort"),
  help: (value, { conversation }) => (value === "agent" ? agentHelpLines : helpLines)(conversation.session),

  async edit(value, { input }) {
    await input.compose(value);
    return [];
  },

  async engine(value, chat, signal) {
    const { stored } = chat;
    if (!value) return engineLines(stored.launch.setup.engines, chat.conversation.profile);
    const engine = chooseTarget(stored.launch.setup, { name: value, argv: [], host: chat.conversation.host });
    const label = plainLine(engine.label);
    if (engine.id === chat.conversation.engine) return [`This chat is on ${label} already.`];
    const { turnCount } = await chat.waitFor(`Starting ${label}`, () => stored.moveTo(engine, signal));
    const history = turnCount > 0 ? ` It gets the history as text (${plural(turnCount, "turn")}).` : "";
    return done(`This chat is now on ${label}.${history}`);
  },

  attach(value, { attached, folder }) {
    if (value) attached.add(findFile(value, folder));
    if (attached.size === 0) return ["Nothing is attached. Write /attach PATH, or @PATH in a message."];
    return done(`The next message will have ${literal([...attached].join(", "))}`);
  },

  async diff(_value, { changes }) {
    const found = await changes.diff();
    if (found.changes.length === 0) return ["The last turn changed no files."];
    return [...patchLines(found.patch, stderr.style), "", stderr.style.dim(describeChanges(found.changes))];
  },

  async undo(_value, { changes }) {
    const undone = await changes.undo();
    if (!undone) return ["There is nothing more to undo."];
    const removed = undone.patchFile
      ? [stderr.style.dim(`/redo brings it back. It is also in ${literal(undone.patchFile)}`)]
      : [];
    return [...rewriteLines("Undid", undone), ...removed];
  },

  async redo(_value, { changes }) {
    const redone = await changes.redo();
    return redone ? rewriteLines("Redid", redone) : ["There is nothing to redo."];
  },

  async approve(value, { conversation }) {
    const rules = () =>
      typeof conversation.approve === "string" ? { allow: [conversation.approve] } : conversation.approve;
    // As with the flags, a level replaces what is allowed, a rule adds to it, and what is denied stays denied.
    if (value) {
      const isLevel = approvalLevels.includes(value);
      await conversation.configure(
        isLevel ? { approve: value as Approve } : { allow: [value.replace(/^(["'])(.*)\1$/, "$2")] },
      );
      return done(describePolicy(rules()));
    }
    return [
      describePolicy(rules()),
      stderr.style.dim(`/approve takes ${approvalLevels.join(", ")}, or a rule such as execute:npm test`),
    ];
  },

  async save(value, chat) {
    if (!value)
      throw usageError(
        "/save needs a name",
        "Write /save NAME to name this chat, or /save FILE.md for a transcript.",
      );
    if (!value.endsWith(".md")) {
      await chat.stored.saveAs(value);
      return done(`Stored as ${value}. To come back: rollcall chat --session ${value}`);
    }
    const file = resolve(chat.folder, value);
    await writeFile(file, toMarkdown(await chat.stored.read()), { flag: "wx" }).catch(
      (error: NodeJS.ErrnoException) => {
        throw usageError(
          `Cannot write ${file}: ${error.code === "EEXIST" ? "it exists already" : messageOf(error)}`,
        );
      },
    );
    return done(`Wrote ${literal(file)}`);
  },
};

const keptBecause: Readonly<Record<string, string>> = {
  "only-copy": "Kept, because it may be the only copy of a file that no snapshot has",
  "not-stored": "Left as it is, because it is over 100 MiB or cannot be read",
  ignored: "Left as it is, because git ignores it",
  blocked: "Not put back, because a file that was kept is in the way",
};

/** Only an undo that left nothing behind gets a tick. */
function rewriteLines(verb: string, { changes, kept }: Rewrite): string[] {
  const notes = Object.entries(keptBecause).flatMap(([reason, text]) => {
    const paths = kept.filter((item) => item.reason === reason).map(({ path }) => path);
    const rest = paths.length > shownPaths ? ` and ${paths.length - shownPaths} more` : "";
    return paths.length > 0
      ? `${stderr.style.yellow("!")} ${text}: ${plainLine(paths.slice(0, shownPaths).join(", "))}${rest}`
      : [];
  });
  if (changes.length === 0) return notes.length > 0 ? notes : ["No turn changed any files."];
  const summary = `${verb} ${describeChanges(changes)}. The agent has not been told.`;
  return notes.length > 0 ? [summary, ...notes] : done(summary);
}

function describePolicy({ allow = [], deny = [] }: ApprovalRules): string {
  const denied = deny.length > 0 ? `. Denied: ${deny.join(", ")}` : "";
  return literal(`Allowed without asking: ${allow.join(", ") || "none"}${denied}`);
}

/** Carries out one of our own commands. Resolves with false for any other message, which is the agent's. */
export async function runOwnCommand(message: string, chat: ChatState, signal: AbortSignal): Promise<boolean> {
  const [, name = "", value = ""] = /^\/(\w+)(?:[ \t]+(.+))?$/.exec(message) ?? [];
  const action = Object.hasOwn(actions, name) ? actions[name] : undefined;
  if (!action) return false;
  if (value && ["diff", "undo", "redo"].includes(name)) {
    throw usageError(`/${name} is for the whole of a turn, and takes nothing after it`);
  }
  await chat.input.show(await action(value, chat, signal));
  return true;
}
