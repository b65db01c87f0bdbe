// An import would load all that `util` leaves for later, worker threads included.
const { styleText } = process.getBuiltinModule("node:util");

const names = ["bold", "dim", "italic", "red", "green", "yellow", "cyan"] as const;

export type Style = Record<(typeof names)[number], (text: string) => string>;

export function createStyle(colored: boolean): Style {
  const paint = (name: keyof Style) => (text: string) =>
    colored && text ? styleText(name, text, { validateStream: false }) : text;
  return Object.fromEntries(names.map((name) => [name, paint(name)])) as Style;
}
