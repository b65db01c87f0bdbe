export interface Conditions {
  /** In place of the row's own number. */
  rounds: number | undefined;
  /** An empty folder: the home and the workspace of all that runs. */
  folder: string;
  /** Whether the SDK and acpx run too. */
  peers: boolean;
  /** Whether acpx and real agents may run. */
  isolated: boolean;
}

export interface Table {
  columns: readonly string[];
  /** By the name that selects it. Each measures, and resolves with its cells. */
  rows: Readonly<Record<string, (conditions: Conditions) => Promise<string[]>>>;
}

export function markdown(columns: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = columns.map((title, index) =>
    Math.max(title.length, ...rows.map((cells) => cells[index]?.length ?? 0)),
  );
  return [columns, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${widths.map((width, index) => (cells[index] ?? "").padEnd(width)).join(" | ")} |\n`)
    .join("");
}

/** A figure that is over its target says so. */
export function judged(value: number, target: number, unit = ""): string {
  return `${value.toFixed(2)}${unit}${value <= target ? "" : " (missed)"}`;
}
