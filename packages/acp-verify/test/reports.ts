import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { CheckStatus, EngineReport } from "../src/index.js";

/** A report with these cells, which advertises the capabilities that their statuses imply. */
export function report(
  engine: string,
  cells: Record<string, CheckStatus>,
  more: Partial<EngineReport> = {},
): EngineReport {
  const entries = Object.entries(cells);
  const claimed = entries.filter(
    ([name, status]) => name !== "text" && ["verified", "broken"].includes(status),
  );
  return {
    engine,
    version: "1.0.0",
    protocolVersion: 1,
    advertised: claimed.map(([name]) => name),
    checks: Object.fromEntries(
      entries.map(([name, status]) => [name, { status, evidence: `Saw ${name} of ${engine}.` }]),
    ),
    ...more,
  };
}

export const missing: EngineReport = {
  engine: "gone",
  unreachable: { code: "not-installed", reason: "It is not on PATH.", hint: "Install it." },
  checks: {},
};

/** What an agent might say in order to be taken for markup, or for a terminal's commands. */
export const markup: string =
  '<img src=x onerror="document.title=1"></td><script>document.title=1</script> | **bold** _it_ `code` ~~gone~~ &amp; \\ ' +
  "[link](http://a.test) ![](//a.test) https://a.test www.a.test me@a.test";
export const withCodes: string = `\x1b]0;title\x07\x1b[31m\u202e${markup.replace(" | ", "\r\n\n| ")}\x1b[0m\x07`;

export function saying(text: string): EngineReport {
  return { engine: text, version: text, checks: { [text]: { status: "broken", evidence: text } } };
}

export function folder(): string {
  const path = mkdtempSync(join(tmpdir(), "rollcall-verify-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
