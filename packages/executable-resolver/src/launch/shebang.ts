export interface Shebang {
  /** The file that the kernel starts. */
  interpreter: string;
  /** The program that `env` then looks up on PATH. */
  lookup?: string | undefined;
}

/** A carriage return stays in the last word, as it does for the kernel. */
export function parseShebang(text: string): Shebang | undefined {
  const line = /^#!([^\n]*)/.exec(text)?.[1] ?? "";
  const [interpreter, ...words] = line.split(/[ \t]+/).filter(Boolean);
  if (interpreter === undefined) return undefined;
  if (!interpreter.endsWith("/env")) return { interpreter };
  const program = words.find((word) => word !== "-S" && !/^(?!PATH=)\w+=/.test(word));
  // Options, quotes and a PATH of its own change what `env` looks up, so those lines are left to it.
  return { interpreter, lookup: program && !/^-|[="'$\\]/.test(program) ? program : undefined };
}
