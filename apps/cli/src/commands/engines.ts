import type { KnownEngine } from "@rollcall/acp-host/setup";
import { locate } from "../launch/locate.js";
import { demo, readSetup } from "../launch/setup.js";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines, pad, width } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { exitCodes } from "../program/exit-codes.js";
import type { Invocation } from "../program/types.js";

type Listed = KnownEngine & ReturnType<typeof locate>;

export async function engines({ flags }: Invocation<{ json?: boolean }>): Promise<number> {
  const setup = await readSetup(flags);
  const listed = setup.engines.map((engine) => ({ ...engine, ...locate(engine) }));
  stdout.write(flags.json ? jsonLine(listed.map(toJson), 2) : joinLines(table(listed)));
  return exitCodes.ok;
}

/** Leaves out `env`, which can hold credentials. */
function toJson(engine: Listed) {
  const { id, label, origin, source, command, args = [], installed, path, problem, capabilities } = engine;
  const install = engine.install?.command;
  return {
    engine: id,
    label,
    origin,
    source,
    command,
    args,
    installed,
    path,
    problem,
    install,
    capabilities,
  };
}

function table(listed: readonly Listed[]): string[] {
  const { bold, dim, green, red } = stdout.style;
  const rows = listed.map((engine) => ({
    mark: engine.problem ? red("✗") : engine.installed ? green("●") : dim("○"),
    cells: [engine.installed ? bold(engine.id) : engine.id, plainLine(engine.label), dim(basis(engine))],
    where: plainLine(whereabouts(engine)),
  }));
  const widths = [0, 1, 2].map((index) => Math.max(...rows.map(({ cells }) => width(cells[index] ?? ""))));
  const lines = rows.map(({ mark, cells, where }) => ({
    start: `${mark} ${cells.map((cell, index) => pad(cell, widths[index] ?? 0)).join("  ")}`,
    where,
  }));
  const fits = lines.every(({ start, where }) => width(`${start}  ${where}`) <= stdout.columns);
  return lines.flatMap(({ start, where }) => (fits ? `${start}  ${where}` : [start, `  ${dim(where)}`]));
}

/** Whose word its profile is taken on. */
function basis({ id, origin, source }: Listed): string {
  if (origin !== "built-in") return origin;
  return id === demo.id ? "built in" : source;
}

function whereabouts({ id, command, path, problem, install }: Listed): string {
  if (id === demo.id && command === demo.command) return "needs no install";
  return problem ?? path ?? `not installed: ${install?.command ?? `no ${command} was found`}`;
}
