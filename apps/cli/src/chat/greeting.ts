import type { SessionState, StoredConversation } from "@rollcall/acp-runtime";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { turnLines } from "../conversations/transcript.js";
import { stderr } from "../output/channel.js";
import { hang, plural } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { chosenName } from "./slash.js";

const recapLines = 12;

/** Who is listening, and where a stored conversation had got to. */
export function greetingLines(
  engine: EngineProfile,
  session: SessionState,
  name: string | undefined,
  stored: StoredConversation | undefined,
): string[] {
  const { style, columns } = stderr;
  const mode = chosenName("mode", session);
  const facts = [chosenName("model", session), mode && `mode ${mode}`].filter(Boolean);
  const lines = [
    ...hang("", [style.bold(plainLine(engine.label)), ...facts].join(" · "), columns),
    ...hang(
      "",
      `${name ? `Stored as ${name}. ` : ""}/help lists the commands, and Ctrl-D leaves.`,
      columns,
    ).map(style.dim),
  ];
  const last = stored?.turns.at(-1);
  if (!stored || !last) return lines;
  const [prompt = "", ...rest] = turnLines(last, { style, columns, cwd: stored.cwd });
  const ending = rest.length > recapLines ? [style.dim("  ⋮"), ...rest.slice(-recapLines)] : rest;
  const heading =
    stored.turnCount === 1 ? "The turn so far:" : `The last of ${plural(stored.turnCount, "turn")}:`;
  return [...lines, "", style.dim(heading), prompt, ...ending];
}
