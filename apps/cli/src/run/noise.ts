import type { AgentEvent } from "@rollcall/acp-client";
import { masker } from "../output/secret.js";

const maxReports = 5;
const maxLength = 200;

/** Turns the first few lines that an agent prints among its frames into notices. */
export function reportNoise(onEvent: (event: AgentEvent) => unknown): (line: string) => void {
  let reports = 0;
  return (line) => {
    if (!line.trim() || ++reports > maxReports) return;
    const sample = JSON.stringify(masker.mask(line).slice(0, maxLength));
    onEvent({ type: "notice", level: "info", text: `Skipped output that is not ACP: ${sample}` });
  };
}
