import { addEngine } from "@rollcall/acp-host";
import { type KnownEngine, locateEngine } from "@rollcall/acp-host/setup";
import { isAgentUrl, secretsOfSettings } from "@rollcall/helpers";
import { demo, readSetup } from "../launch/setup.js";
import { joinLines, jsonLine, masker, stdout } from "../output/channel.js";
import { pad, width } from "../output/layout.js";
import { literal, plainLine } from "../output/plain.js";
import type { Invocation } from "../program/flags.js";

type Listed = KnownEngine & ReturnType<typeof locateEngine>;

export async function engines({ flags }: Invocation): Promise<void> {
  const setup = await readSetup(flags);
  const listed = setup.engines.map((engine) => ({ ...engine, ...locateEngine(engine) }));
  stdout.write(flags.json ? jsonLine(listed.map(toJson), 2) : joinLines(table(listed)));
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
    command: isAgentUrl(command) ? path : command,
    args,
    installed,
    path,
    problem,
    install,
    capabilities,
  };
}

/** Where a line for each is too wide, the labels and spare words go, and then each engine gets two lines. */
function table(listed: readonly Listed[]): string[] {
  const { bold, dim, green, red } = stdout.style;
  const column = (cell: (engine: Listed) => string) => {
    const widest = Math.max(...listed.map((engine) => width(cell(engine))));
    return (engine: Listed) => pad(cell(engine), widest);
  };
  const name = column(({ id, installed, problem }) =>
    installed ? `${problem ? red("✗") : green("●")} ${bold(id)}` : `${dim("○")} ${id}`,
  );
  const label = column((engine) => plainLine(engine.label));
  const source = column((engine) => dim(basis(engine)));
  const where = (engine: Listed) => literal(whereabouts(engine));
  const briefly = (engine: Listed) =>
    literal((!engine.installed && engine.install?.command) || whereabouts(engine));

  const linesOf = (...cells: (typeof where)[]) =>
    listed.map((engine) => cells.map((cell) => cell(engine)).join("  "));
  const fitting = [linesOf(name, label, source, where), linesOf(name, source, briefly)].find((lines) =>
    lines.every((line) => width(line) <= stdout.columns),
  );
  return (
    fitting ??
    listed.flatMap((engine) => [`${name(engine)}  ${source(engine).trimEnd()}`, `  ${where(engine)}`])
  );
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

export async function add({
  operands: [id = ""],
  flags,
}: Invocation<{ from?: string; as?: string }>): Promise<void> {
  const { config, plugin: plugins, from, as } = flags;
  const added = await addEngine(id, { config, plugins, engines: [demo], from, as });
  const { engine, configFile, profile, command, args } = added;
  masker.add(secretsOfSettings({ args }));
  const lines = [
    `Added ${engine} to ${configFile}${profile ? `, with the profile of ${profile}` : ""}.`,
    `It runs: ${[command, ...args].join(" ")}`,
    `Check it with: rollcall doctor ${engine}`,
  ];
  stdout.write(flags.json ? jsonLine(added, 2) : joinLines(lines.map(literal)));
}
