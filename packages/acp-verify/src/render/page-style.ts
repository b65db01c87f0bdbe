export const pageStyle: string = `
:root {
  color-scheme: light dark;
  --page: #ffffff; --ink: #1c2024; --faint: #5c636b; --line: #d9dde2;
  --good: #14652f; --good-wash: #e8f5ec; --extra: #0b50a8; --extra-wash: #e4eefc;
  --bad: #b3201a; --doubt: #7a4d00;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171a; --ink: #e8eaed; --faint: #a0a8b1; --line: #343a41;
    --good: #7fd99a; --good-wash: #172a1e; --extra: #93c1ff; --extra-wash: #16263d;
    --bad: #ff958c; --doubt: #f0c36b;
  }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 96rem; margin: auto; padding: 1rem 1.25rem 3rem; }
p, li, h2 { overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
main > h2 { margin: 1.75rem 0 0.5rem; }
h2 { font-size: 1.1rem; }
.warning { padding: 0.5rem 0.75rem; border-left: 4px solid var(--doubt); color: var(--doubt); font-weight: bold; }
.findings { padding-left: 1.1rem; }
.totals td { text-align: center; }
.totals th[scope="col"] { min-width: 0; padding-inline: 0.6rem; overflow-wrap: normal; }
li { margin: 0.3rem 0; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.5rem; padding: 0; list-style: none; color: var(--faint); }
table { border-spacing: 0; margin: 1rem 0; }
th, td { padding: 0.15rem 0.25rem; border-bottom: 1px solid var(--line); }
th { background: var(--page); }
th:first-child { text-align: left; padding-right: 1rem; }
th[scope="col"] { position: sticky; top: 0; z-index: 1; padding-block: 0.5rem; min-width: 5.5rem; max-width: 14rem; overflow-wrap: anywhere; }
th[scope="col"]:first-child { left: 0; z-index: 2; }
th[scope="row"] { position: sticky; left: 0; font: 14px ui-monospace, monospace; }
th[scope="row"] small { min-width: min(18rem, 36vw); max-width: 32rem; font: 12px/1.3 system-ui, sans-serif; }
th[scope="rowgroup"] { padding-top: 1.25rem; }
small { display: block; font-weight: normal; color: var(--faint); }
button { font: inherit; cursor: pointer; }
button:focus-visible { outline: 2px solid var(--ink); outline-offset: 1px; }
button.status { width: 100%; }
button.status:hover { text-decoration: underline; }
.status { display: inline-block; padding: 0.1rem 0.4rem; border: 1px solid transparent; border-radius: 4px; background: none; font-size: 13px; font-weight: normal; white-space: nowrap; }
.verified { color: var(--good); background: var(--good-wash); }
.unadvertised { color: var(--extra); background: var(--extra-wash); border-color: currentColor; }
.broken { color: var(--page); background: var(--bad); font-weight: bold; }
.absent { color: var(--faint); }
.untested { color: var(--doubt); border: 1px dashed currentColor; }
[popover] { box-sizing: border-box; width: min(36rem, 92vw); max-height: 80vh; padding: 0.25rem 1.25rem 1.25rem; border: 1px solid var(--faint); border-radius: 8px; background: var(--page); color: var(--ink); }
[popover]::backdrop { background: rgb(0 0 0 / 0.45); }
@media print { .broken { color: var(--bad); background: none; border-color: currentColor; } }
`;
