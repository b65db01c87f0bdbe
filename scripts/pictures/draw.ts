const cell = { width: 8, height: 19 };
const margin = 16;
const colours: [RegExp, string][] = [
  [/^[●✓]$/, "#3fb950"],
  [/^✗$/, "#f85149"],
  [/^([○·]|─+)$/, "#8b949e"],
];

const escaped = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Each word gets its own place and width, since the reader's font may have no fixed width for a symbol. */
function drawLine(line: string, row: number): string {
  const words = Array.from(line.matchAll(/\S+/g), ({ 0: word, index }) => {
    const fill = colours.find(([pattern]) => pattern.test(word))?.[1];
    const place = `x="${margin + index * cell.width}" y="${margin + (row + 0.75) * cell.height}"`;
    return `<text ${place} textLength="${word.length * cell.width}"${fill ? ` fill="${fill}"` : ""}>${escaped(word)}</text>`;
  });
  return words.join("");
}

/** A picture of a terminal that shows these lines. */
export function drawTerminal(lines: readonly string[]): string {
  const width = Math.max(...lines.map((line) => line.length)) * cell.width + 2 * margin;
  const height = lines.length * cell.height + 2 * margin;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
    '<g font-family="ui-monospace, Menlo, Consolas, monospace" font-size="13.3" fill="#e6edf3">',
    ...lines.map(drawLine).filter(Boolean),
    "</g></svg>\n",
  ].join("\n");
}
