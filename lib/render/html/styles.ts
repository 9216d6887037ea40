/** Dark colours apply only on a screen, so a print is always dark on white. */
export const STYLES = `
:root {
  color-scheme: light; --page: #fff; --text: #1b1f24; --dim: #565f6b; --rule: #d3d8de; --panel: #f4f6f8;
  --good: #0b6b4f; --warning: #8a5300; --bad: #b3202c; --line: #1f5fa8;
  --heat-0: #e4eaf1; --heat-1: #a9c4e4; --heat-2: #3b74b8; --heat-3: #12305a;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark; --page: #14171b; --text: #e6e9ed; --dim: #a2abb6; --rule: #39404a; --panel: #1e232a;
    --good: #5fd0a8; --warning: #f2b84b; --bad: #ff8c94; --line: #7db4f5;
    --heat-0: #272f3a; --heat-1: #35587f; --heat-2: #6ea3e0; --heat-3: #d9e9ff;
  }
}
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body {
  max-width: 70rem; margin: 0 auto; padding: 1.5rem; background: var(--page); color: var(--text);
  font: 14px/1.45 system-ui, sans-serif; overflow-wrap: break-word;
}
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 1.6rem 0 0.5rem; font-size: 1.1rem; break-after: avoid; }
h3 { margin: 0; font-size: 1em; }
code { padding: 0 0.2em; font: 0.92em ui-monospace, monospace; overflow-wrap: anywhere; }
ol, ul { margin: 0; padding-left: 1.4em; }
.note, small { margin: 0.3rem 0; color: var(--dim); font-size: 0.9em; }
.good { --tone: var(--good); } .warning { --tone: var(--warning); }
.bad { --tone: var(--bad); } .neutral { --tone: var(--dim); }
.badge { color: var(--tone); font-weight: 600; white-space: nowrap; }
.verdict, article { margin: 0.7rem 0; padding: 0.6rem 0.9rem; border-left: 5px solid var(--tone); background: var(--panel); }
.verdict { font-size: 1.1rem; }
.verdict .badge { margin-right: 0.5em; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.2rem 1rem; margin: 0.4rem 0 0; }
dt { color: var(--dim); } dd { margin: 0; }
.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.9rem 0.25rem 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top; }
thead th { color: var(--dim); font-weight: 400; vertical-align: bottom; }
tbody th { font-weight: 600; }
small { display: block; margin: 0; }
tr, article, .node { break-inside: avoid; }
.matrix { width: auto; } .matrix td, .matrix thead th { text-align: right; }
.charts { table-layout: fixed; min-width: 36rem; } .charts th:first-child { width: 7rem; }
.setup th { width: 9rem; }
.odd tbody th { width: 22%; min-width: 9rem; overflow-wrap: anywhere; } .odd dl { margin: 0; grid-template-columns: 7.5rem minmax(0, 1fr); }
.hosts { display: inline-block; max-width: 100%; }
svg { display: block; width: 100%; }
.chart { height: 2.6rem; background: var(--panel); }
.chart polyline { fill: none; stroke: var(--line); stroke-width: 1.6; stroke-linecap: round; vector-effect: non-scaling-stroke; }
.gauge { max-width: 8rem; height: 0.55rem; margin: 0.15rem 0; }
.gauge .track { fill: var(--rule); } .gauge .measured { fill: var(--line); } .gauge .floor { fill: var(--text); }
.map { display: grid; grid-template-columns: repeat(auto-fill, minmax(var(--node-width), 1fr)); gap: 3px 12px; margin-top: 0.6rem; }
.node { display: flex; gap: 4px; align-items: center; padding: 1px 1px 1px 4px; border: 1px solid var(--rule); border-radius: 3px; font-size: 12px; line-height: 16px; }
.node .name { flex: 1; min-width: 0; overflow-wrap: anywhere; text-align: right; }
.node .badge { white-space: normal; }
.cells { display: grid; grid-template-columns: repeat(var(--cells), 16px); gap: 1px; }
.cell { display: inline-block; width: 16px; height: 16px; color: var(--text); font: 700 12px/16px system-ui, sans-serif; text-align: center; vertical-align: top; }
.unmeasured { box-shadow: inset 0 0 0 1px var(--rule); }
.heat-0 { background: var(--heat-0); } .heat-1 { background: var(--heat-1); }
.heat-2 { background: var(--heat-2); color: var(--page); } .heat-3 { background: var(--heat-3); color: var(--page); }
.cell.bad { background: var(--bad); color: var(--page); }
.cell.warning { box-shadow: inset 0 0 0 2px var(--warning); }
.legend { display: flex; flex-wrap: wrap; gap: 0.2rem 1rem; }
@media screen and (max-width: 40rem) {
  .verdict .badge { display: block; }
  .odd thead { display: none; } .odd, .odd tbody, .odd tr, .odd td { display: block; }
  .odd tbody th { display: block; width: auto; padding-bottom: 0; border: 0; }
  .odd dl { grid-template-columns: 5.5rem minmax(0, 1fr); }
}
@media print {
  body { max-width: none; padding: 0; font-size: 10px; }
  .table { overflow: visible; }
}
`;
