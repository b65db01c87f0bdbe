import {
  type Baseline,
  type BaselineEntry,
  type EngineReport,
  renderMarkdown,
} from "../../packages/acp-verify/src/index.js";
import { engines } from "../../packages/engine-profiles/src/index.js";

/** The whole of docs/capabilities.md. */
export function capabilitiesPage({ entries }: Baseline): string {
  const protocols = [...new Set(entries.map(({ protocolVersion }) => protocolVersion))].sort((a, b) => a - b);
  const sections = protocols.map(
    (protocol) => `## ACP v${protocol}\n\n${renderMarkdown(reportsOver(protocol, entries))}`,
  );
  return `# Capabilities

What each real agent did when [\`rollcall verify\`](verify.md) ran it on Linux against a scripted model. That page says
what each [check](verify.md#checks) and each [status](verify.md#cells) means. CI [holds the agents](ratchet.md) to these cells.

\`pnpm capabilities\` writes this page from \`capabilities.baseline.json\`, so do not edit it by hand.

${sections.join("\n")}`;
}

/** A baseline keeps no evidence, so a broken cell is explained by its profile's known limit. */
function reportsOver(protocol: number, entries: readonly BaselineEntry[]): EngineReport[] {
  const place = ({ engine }: BaselineEntry) => engines.findIndex(({ id }) => id === engine);
  return entries
    .filter(({ protocolVersion }) => protocolVersion === protocol)
    .sort((left, right) => place(left) - place(right))
    .map((entry) => {
      const limits = engines[place(entry)]?.limits ?? [];
      const cells = Object.entries(entry.checks).map(([name, status]) => {
        const evidence = limits.find(({ id }) => id === `broken-${name}`)?.text ?? "";
        return [name, { status, evidence }] as const;
      });
      return { engine: entry.engine, version: entry.version, checks: Object.fromEntries(cells) };
    });
}
