import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../workspace/packages.js";

const folder = join(root, "packages/engine-profiles/src/engines");

/** The npm packages that an engine is tested with, and their versions. One that is never run has none. */
export function pinsOf(id: string): Record<string, string> {
  const file = join(folder, id, "pins.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
}

export function writePins(id: string, pins: Readonly<Record<string, string>>): void {
  writeFileSync(join(folder, id, "pins.json"), `${JSON.stringify(pins, null, 2)}\n`);
}

export function allPins(): Record<string, string> {
  return Object.fromEntries(readdirSync(folder).flatMap((id) => Object.entries(pinsOf(id))));
}

/** The lines of an engine's notes that the engines page shows. It links to the rest. */
export function notesOf(id: string): string {
  const notes = readFileSync(join(folder, id, "notes.md"), "utf8");
  return (notes.match(/^- \*\*(Login|Unasked|Tested):.*/gm) ?? []).join("\n");
}
