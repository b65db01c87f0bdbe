export const pageStyle: string = `
main { max-width: 60rem; }
a { color: var(--extra); }
a:focus-visible, summary:focus-visible { outline: 2px solid var(--ink); outline-offset: 1px; }
.facts, figcaption { color: var(--faint); font-size: 14px; }
ul.facts { padding-left: 1.1rem; }
.warning { padding: 0.25rem 0.75rem; border-left: 4px solid var(--doubt); color: var(--doubt); }
th, td { padding: 0.35rem 1rem 0.35rem 0; text-align: left; vertical-align: top; }
th { overflow-wrap: anywhere; }
th[scope="col"] { font-size: 13px; color: var(--faint); }

.engines { width: 100%; font-variant-numeric: tabular-nums; }
.engines td, .engines th[scope="col"] { white-space: nowrap; }
.bar { display: block; position: relative; min-width: 7rem; height: 6px; margin: 3px 0 5px; background: linear-gradient(to right, var(--line) var(--low), var(--extra) var(--low) var(--high), var(--line) var(--high)); }
.bar::after { content: ""; position: absolute; left: calc(var(--rate) - 1.5px); top: -3px; width: 3px; height: 12px; background: var(--ink); }

figure { margin: 0; overflow: hidden; max-width: 48rem; }
svg { display: block; box-sizing: border-box; width: calc(100% - 4.25rem); margin: 1rem 0 0.5rem 2.75rem; overflow: visible; font-size: 13px; }
.axes line { stroke: var(--line); }
.axes text { fill: var(--faint); font-size: 12px; }
.point { fill: currentColor; }
.point line { stroke: currentColor; stroke-width: 2; opacity: 0.55; }
.point text { font-weight: 600; stroke: var(--page); stroke-width: 4px; paint-order: stroke; }
.colour-0 { color: var(--extra); } .colour-1 { color: var(--doubt); } .colour-2 { color: var(--good); } .colour-3 { color: var(--bad); }

.wide { overflow-x: auto; }
.wide th { min-width: 5.5rem; }
.wide th:first-child { position: sticky; left: 0; }
.grid { margin-top: 0; }
.grid th[scope="col"] { position: sticky; top: 0; }
.grid th[scope="row"] { min-width: 4.5rem; max-width: 22rem; font-weight: normal; }
.grid small { font-size: 12px; }
.grid a { min-width: 1rem; overflow-wrap: anywhere; margin-bottom: 2px; text-align: center; text-decoration: none; scroll-margin-top: 40vh; }
.grid a:hover, .grid a:target { outline: 2px solid currentColor; }
.passed, .failed, .uncounted { display: inline-block; padding: 0.1rem 0.4rem; border: 1px solid transparent; border-radius: 4px; font-size: 13px; font-weight: normal; }
.passed { color: var(--good); background: var(--good-wash); }
.failed { color: var(--bad); background: var(--bad-wash); border-color: currentColor; }
.uncounted { color: var(--faint); border: 1px dashed currentColor; }

section { display: none; }
section:target { display: block; position: fixed; inset: 0; z-index: 1; overflow: auto; overscroll-behavior: contain; padding: 0 max(1.25rem, 50vw - 34rem) 3rem; outline: none; background: var(--page); }
header { position: sticky; top: 0; display: flex; flex-wrap: wrap; gap: 0 1rem; justify-content: space-between; align-items: baseline; padding-top: 0.5rem; border-bottom: 1px solid var(--line); background: var(--page); }
h3, h4, summary { overflow-wrap: anywhere; }
h3 { margin: 0.25rem 0; font-size: 1.1rem; }
h4 { margin: 1.25rem 0 0.25rem; font: bold 13px ui-monospace, monospace; }
nav { display: flex; gap: 1.25rem; color: var(--faint); }
nav > * { padding: 0.5rem 0; }
summary { margin: 0.5rem 0; cursor: pointer; }
pre { margin: 0; padding: 0.5rem; border: 1px solid var(--line); border-radius: 4px; font: 12.5px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; }
pre.prose { max-height: 20rem; overflow: auto; }
pre i { color: var(--faint); font-style: normal; }
.patch ins, .patch del, .patch i { display: block; text-decoration: none; }
ins { color: var(--good); background: var(--good-wash); }
del { color: var(--bad); background: var(--bad-wash); }

@media (max-width: 46rem) {
  .engines thead { display: none; }
  .engines tr { display: grid; grid-template-columns: repeat(4, 1fr); padding: 0.5rem 0; border-bottom: 1px solid var(--line); }
  .engines th, .engines td { padding: 0.1rem 0.4rem 0.1rem 0; border: 0; white-space: normal; overflow-wrap: anywhere; }
  .engines td { font-size: 13px; }
  .engines th { grid-column: 1 / -1; }
  .engines td:nth-of-type(3) { grid-column: span 2; }
  .engines td::before { content: attr(data-head); display: block; font-size: 12px; color: var(--faint); }
  .grid th, .grid td { padding-right: 0.35rem; }
  .grid a { padding-inline: 0.2rem; }
  .narrow .grid { width: 100%; }
  .narrow thead { position: sticky; top: 0; }
  .narrow thead th:first-child { display: none; }
  .narrow tr { display: flex; flex-wrap: wrap; }
  .narrow th, .narrow td { flex: 1 1 0; }
  .narrow th[scope="row"] { flex-basis: 100%; max-width: none; padding-bottom: 0; border: 0; }
}
`;
