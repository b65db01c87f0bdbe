import type { Reference } from "./declarations.js";
import { Origins } from "./origins.js";

const keyOf = ({ from, name }: Reference) => `${name} ${from}`;
const byName = (a: string, b: string) => a.localeCompare(b, "en");

/**
 * For each entry point, what it exports and then the types that those mention, which are as much a promise.
 * Sorted by name and without comments, so that moving code or rewording it changes nothing.
 */
export function surfacesOf(entries: readonly string[]): string[] {
  const origins = new Origins();
  const shown = new Set<string>();
  return entries.map((entry) => {
    const exported = [...origins.exportsOf(entry)].sort(([a], [b]) => byName(a, b));
    const mentioned = reachedFrom(
      origins,
      exported.map(([, origin]) => origin),
      shown,
    );
    const printOnce = (origin: Reference) => {
      if (origin.external || shown.has(keyOf(origin))) return [];
      shown.add(keyOf(origin));
      return origins.print(origin);
    };
    const exports = exported.map(([name, origin]) => exportLines(name, origin, printOnce(origin)));
    const behind = mentioned.flatMap(printOnce);
    const note = behind.length > 0 && "// Not exported, but part of the types above.";
    return [importLines(mentioned), ...exports, note, ...behind].filter(Boolean).join("\n\n");
  });
}

/** What else the exports lead to, short of what an earlier entry point has shown. */
function reachedFrom(origins: Origins, exported: readonly Reference[], shown: Set<string>): Reference[] {
  const reached = new Map(exported.map((origin) => [keyOf(origin), origin]));
  const count = reached.size;
  for (const [key, origin] of reached) {
    if (!shown.has(key)) for (const other of origins.mentionedBy(origin)) reached.set(keyOf(other), other);
  }
  return [...reached.values()].slice(count).sort((a, b) => byName(keyOf(a), keyOf(b)));
}

function exportLines(name: string, origin: Reference, texts: readonly string[]): string {
  if (origin.name === name && texts.length > 0) return texts.map((text) => `export ${text}`).join("\n");
  const item = origin.name === name ? name : `${origin.name} as ${name}`;
  return [...texts, `export { ${item} }${origin.external ? ` from "${origin.from}"` : ""};`].join("\n");
}

function importLines(mentioned: readonly Reference[]): string {
  const external = mentioned.filter((origin) => origin.external);
  const lines = [...new Set(external.map(({ from }) => from))].sort(byName).map((module) => {
    const names = external.filter(({ from }) => from === module).map(({ name }) => name);
    return names.includes("*")
      ? `import "${module}";`
      : `import type { ${names.join(", ")} } from "${module}";`;
  });
  return lines.join("\n");
}
