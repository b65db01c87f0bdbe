import { join } from "node:path";
import { slug } from "github-slugger";
import { engines } from "../../packages/engine-profiles/src/engines/list.js";
import type { EngineProfile } from "../../packages/engine-profiles/src/profile.js";
import { formatMarkdown } from "../workspace/format.js";
import { root } from "../workspace/packages.js";
import { notesOf } from "./folders.js";

export const pagePath: string = join(root, "docs/engines.md");

const marker = "<!-- `pnpm engines:page` writes the rest of this page from each engine's folder. -->";

/** The engines page, with its text up to the marker kept, and the rest written afresh. */
export function currentPage(page: string): Promise<string> {
  const [introduction] = page.split(marker);
  const table = [
    "| Id | Engine | Source | Takes an endpoint |",
    "| --- | --- | --- | --- |",
    ...engines.map(rowOf),
  ];
  const lead = "Each id links to notes on that engine's keys, endpoints and quirks.";
  const parts = [marker, "## The engines", lead, table.join("\n"), ...engines.map(sectionOf)];
  return formatMarkdown(`${introduction}${parts.join("\n\n")}\n`);
}

const code = (text: string) => `\`${text}\``;

function rowOf({ id, label, source, takes }: EngineProfile): string {
  return `| [${code(id)}](../packages/engine-profiles/src/engines/${id}/notes.md) | [${label}](#${slug(label)}) | ${source} | ${takes?.apis?.map(code).join(", ") ?? "no"} |`;
}

function sectionOf({ id, label, install, limits = [] }: EngineProfile): string {
  const facts = [
    install &&
      `- **Install:** ${code(install.command)}${install.minNode ? `, on Node ${install.minNode} or later` : ""}.`,
    notesOf(id),
  ];
  const known = limits.map((limit) => `- ${code(limit.id)}: ${limit.text}`).join("\n");
  return [`## ${label}`, facts.filter(Boolean).join("\n"), ...(known ? ["Known limits:", known] : [])].join(
    "\n\n",
  );
}
