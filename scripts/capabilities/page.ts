import {
  type Baseline,
  type BaselineEntry,
  type EngineReport,
  renderMarkdown,
} from "../../packages/acp-verify/src/index.js";
import { engines } from "../../packages/engine-profiles/src/index.js";

/** The whole of docs/capabilities.md. */
export function capabilitiesPage({ entries }: Baseline): string {
  const [first, second] = [reportsOver(1, entries), reportsOver(2, entries)];
  return `# Capabilities

These are the results of [\`rollcall verify\`](verify.md) on the real agents, on Linux. That page explains each check and
each status. [The ratchet](ratchet.md) fails CI if one changes.

\`pnpm capabilities\` writes this page from \`capabilities.baseline.json\`, so do not edit it by hand.

## ACP v1

${renderMarkdown(first)}
## ACP v2

${second.map((report) => `- **${report.engine}** ${differences(report, first)}`).join("\n")}
`;
}

/** Nearly every cell is the same in both versions, so a second table would hide the few that are not. */
function differences({ engine, version, checks }: EngineReport, others: readonly EngineReport[]): string {
  const before = others.find((report) => report.engine === engine)?.checks ?? {};
  const changed = Object.keys({ ...before, ...checks })
    .filter((name) => checks[name]?.status !== before[name]?.status)
    .map((name) => `\`${name}\` is ${checks[name]?.status ?? "untested"}`);
  const exceptions = changed.length > 0 ? `, except that ${changed.join(", and ")}` : "";
  return `${version} has the same results as over v1${exceptions}.`;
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
