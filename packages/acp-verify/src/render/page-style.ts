export const pageStyle: string = `
.warning { padding: 0.5rem 0.75rem; border-left: 4px solid var(--doubt); color: var(--doubt); font-weight: bold; }
.findings { padding-left: 1.1rem; }
.totals td { text-align: center; }
.totals th[scope="col"] { min-width: 0; padding-inline: 0.6rem; overflow-wrap: normal; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.5rem; padding: 0; list-style: none; color: var(--faint); }
th:first-child { text-align: left; padding-right: 1rem; }
th[scope="col"] { position: sticky; top: 0; z-index: 1; padding-block: 0.5rem; min-width: 5.5rem; max-width: 14rem; overflow-wrap: anywhere; }
th[scope="col"]:first-child { left: 0; z-index: 2; }
th[scope="row"] { position: sticky; left: 0; font: 14px ui-monospace, monospace; }
th[scope="row"] small { min-width: min(18rem, 36vw); max-width: 32rem; font: 12px/1.3 system-ui, sans-serif; }
th[scope="rowgroup"] { padding-top: 1.25rem; }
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
