// Pass rate against cost. Across, all is in percent and down in pixels, so that the text keeps its size on a phone.
import { formatCost, formatCount, formatDuration, legible } from "@rollcall/helpers";
import { htmlEscape } from "escape-goat";
import type { EngineSummary } from "./summary.js";
import { describeTokens, percent } from "./words.js";

interface Axis {
  title: string;
  valueOf(summary: EngineSummary): number | undefined;
  /** The value with its marks. */
  labelOf(summary: EngineSummary): string;
  tick(value: number): string;
}

const [top, bottom, lineHeight, longestName] = [12, 272, 16, 18];

/** Many engines report no cost. If none does, the next best measure of it takes its place. */
function axesFor(engines: readonly EngineSummary[]): Axis[] {
  const currencies = engines.flatMap(({ cost }) => cost?.currency ?? []);
  const currency = currencies.includes("USD") ? "USD" : (currencies[0] ?? "");
  return [
    {
      title: "cost per task",
      valueOf: ({ costPerTask: cost }) => (cost?.currency === currency ? cost.amount : undefined),
      labelOf: ({ costPerTask: cost }) => (cost ? formatCost(cost) : ""),
      tick: (amount) => formatCost({ amount, currency }),
    },
    {
      title: "tokens per task",
      valueOf: ({ tokensPerTask }) => tokensPerTask,
      labelOf: ({ tokensPerTask, usage }) => describeTokens(tokensPerTask, usage),
      tick: formatCount,
    },
    {
      title: "median time",
      valueOf: ({ medianDurationMs }) => medianDurationMs,
      labelOf: ({ medianDurationMs = 0 }) => formatDuration(medianDurationMs),
      tick: formatDuration,
    },
  ];
}

export function chart(all: readonly EngineSummary[]): string {
  const engines = all.filter(({ total }) => total > 0);
  const axes = axesFor(engines);
  const axis = axes.find((each) => engines.some((engine) => each.valueOf(engine) !== undefined));
  if (!axis) return "";
  const shown = engines.filter((engine) => axis.valueOf(engine) !== undefined);
  const ticks = ticksUpTo(Math.max(...shown.map((engine) => axis.valueOf(engine) ?? 0)));
  const across = (value: number) => (100 * value) / (ticks.at(-1) ?? 1);
  const down = (rate: number) => Math.round(bottom - rate * (bottom - top));

  const grid = [0, 0.25, 0.5, 0.75, 1].map(
    (rate) =>
      `<line x2="100%" y1="${down(rate)}" y2="${down(rate)}"/><text x="-8" y="${down(rate) + 4}" text-anchor="end">${percent(rate)}</text>`,
  );
  const scale = ticks.map(
    (value) =>
      `<text x="${across(value).toFixed(1)}%" y="${bottom + 22}" text-anchor="middle">${text(axis.tick(value))}</text>`,
  );
  const placed: { x: number; y: number }[] = [];
  const points = shown.map((summary, index) => {
    const { engine, passRate = 0, interval = { low: 0, high: 1 } } = summary;
    const x = across(axis.valueOf(summary) ?? 0);
    const at = `${x.toFixed(1)}%`;
    // The engines come from the top down, so a label that would cover another moves below it.
    const y = placed.reduce(
      (own, other) => (Math.abs(other.x - x) < 75 ? Math.max(own, other.y + lineHeight) : own),
      down(passRate) + 4,
    );
    placed.push({ x, y });
    const name = legible(engine).replace(new RegExp(`(?<=^.{${longestName}})..+`, "u"), "…");
    const side = x > 50 ? 'dx="-10" text-anchor="end"' : 'dx="10"';
    const about = `${engine}: ${percent(passRate)} at ${axis.labelOf(summary)}`;
    return `<g class="point colour-${index % 5}"><title>${text(about)}</title>
<line x1="${at}" x2="${at}" y1="${down(interval.low)}" y2="${down(interval.high)}"/><circle cx="${at}" cy="${down(passRate)}" r="5"/>
<text x="${at}" y="${y}" ${side}>${text(`${name} ${axis.labelOf(summary)}`)}</text></g>`;
  });

  const missing = engines.filter((engine) => !shown.includes(engine)).map(({ engine }) => engine);
  const caption = [
    "Up and to the left is better. A line is the 95% interval.",
    axis !== axes[0] && "No engine has a cost.",
    missing.length > 0 && `Not shown, with no figure to compare: ${missing.join(", ")}.`,
    (axis !== axes[0] || missing.length > 0) && "Prices in the config give an engine a cost.",
  ];
  const title = `Pass rate against ${axis.title}`;
  const height = Math.max(bottom + 30, ...placed.map(({ y }) => y + 8));
  return `<h2>${title}</h2>
<figure><svg width="100%" height="${height}" role="img" aria-label="${title}. The table of engines has the figures.">
<g class="axes">${grid.join("")}${scale.join("")}</g>
${points.join("\n")}</svg>
<figcaption>${text(caption.filter(Boolean).join(" "))}</figcaption></figure>`;
}

/** From zero, in at most four steps of a round size. */
function ticksUpTo(most: number): number[] {
  if (!(most > 0)) return [0, 1];
  const unit = 10 ** Math.floor(Math.log10(most / 4));
  const step = unit * ([1, 2, 5].find((size) => size * unit * 4 >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) =>
    Number((index * step).toPrecision(3)),
  );
}

export function text(raw: string): string {
  return htmlEscape(legible(raw));
}
