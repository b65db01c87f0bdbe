import { RollcallError } from "@rollcall/acp-client";
import { Masker, maskJson, printableJson, refuseUnknownOptions } from "@rollcall/helpers";
import { readBatch } from "../record.js";
import type { BatchStore } from "../types.js";
import { summarizeBatch } from "./summary.js";

const formats = ["table", "json", "csv", "markdown", "html"] as const;

export interface ReportOptions {
  /** Default: `table`. */
  format?: (typeof formats)[number];
  /** For `table`: the terminal's width. Columns that do not fit are left out. Default: no limit. */
  columns?: number;
  /** Hides the credentials that it knows, also in a patch. */
  masker?: Masker;
}

/** The report of a batch as it is now, also while it runs. Rejects with `batch-not-found`. */
export async function renderReport(
  store: BatchStore,
  name: string,
  options: ReportOptions = {},
): Promise<string> {
  refuseUnknownOptions(options, { format: true, columns: true, masker: true }, "renderReport");
  const { format = "table", columns = Number.POSITIVE_INFINITY, masker = new Masker([]) } = options;
  if (!formats.includes(format))
    throw new RollcallError("invalid-option", `\`format\` must be one of ${formats.join(", ")}.`);
  const report = summarizeBatch(maskJson(await readBatch(store, name), masker));
  if (format === "json") return `${printableJson(report, 2)}\n`;
  // A program that makes no report does not load what writes one.
  if (format === "html") return (await import("./page.js")).toPage(report, store, masker.mask);
  const { toCsv, toMarkdown, toTable } = await import("./text.js");
  if (format === "table") return toTable(report, columns);
  return format === "csv" ? toCsv(report) : toMarkdown(report);
}
