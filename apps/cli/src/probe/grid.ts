import type { Capabilities, CapabilityName } from "@rollcall/acp-client";
import { pad } from "../output/layout.js";
import type { Style } from "../output/style.js";

const groups: Record<string, Partial<Record<CapabilityName, string>>> = {
  sessions: {
    fork: "fork",
    loadSession: "load",
    resume: "resume",
    list: "list",
    close: "close",
    delete: "delete",
  },
  prompts: { promptImage: "image", promptAudio: "audio", embeddedContext: "embed" },
  MCP: { mcpHttp: "http", mcpSse: "sse" },
};
const columns = Object.values(groups).flatMap((group) => Object.entries(group)) as [CapabilityName, string][];

/** The names of the groups, and under them those of the capabilities. */
export function gridHeader(gap: string): [string, string] {
  const titles = Object.values(groups).map((group) => Object.values(group).join(gap));
  const names = Object.keys(groups).map((name, index) => `${name} `.padEnd(titles[index]?.length ?? 0, "─"));
  return [names.join(gap), titles.join(gap)];
}

export function gridRow(capabilities: Capabilities, gap: string, { green, dim }: Style): string {
  const cells = columns.map(([name, title]) => {
    const toCentre = " ".repeat(Math.floor((title.length - 1) / 2));
    return pad(toCentre + (capabilities[name] ? green("✓") : dim("·")), title.length);
  });
  return cells.join(gap);
}

/** For a terminal too narrow for the grid. */
export function supportedList(capabilities: Capabilities): string {
  const supported = columns.filter(([name]) => capabilities[name]).map(([, title]) => title);
  return supported.join(" ") || "nothing optional";
}
