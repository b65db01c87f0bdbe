import { existsSync } from "node:fs";
import { type Choice, RollcallError } from "@rollcall/acp-client";
import type { Diagnosis, Host, Setup } from "@rollcall/acp-host";
import type { SessionPlan } from "@rollcall/acp-host/setup";
import { type EngineFlags, refuseModelAlone, toSpec } from "../launch/flags.js";
import { withEachEngine } from "../launch/host.js";
import { chooseTarget, readSetup } from "../launch/setup.js";
import { jsonLine, type Style, stdout } from "../output/channel.js";
import { hang, pad, paragraphs, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { literal, plain, plainLine, tellingLines } from "../output/plain.js";
import { exitCodes, usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import type { Page } from "../render/tool.js";

export async function doctor({ operands: [name], flags, argv }: Invocation<EngineFlags>): Promise<number> {
  refuseModelAlone(flags, "Without it, doctor lists the engine's own.");
  if (flags.cwd !== undefined && flags.host === undefined && !existsSync(flags.cwd))
    throw usageError(`The folder ${flags.cwd} does not exist`);
  const setup = await readSetup(flags);
  const named = name !== undefined || argv.length > 0;
  const target = named ? chooseTarget(setup, { name, argv, host: flags.host }) : undefined;
  if (!target && flags.endpoint)
    throw usageError("--endpoint needs one engine to hand it to", "Name the engine.");
  // Opening a session is given minutes elsewhere, which nobody who asks what is wrong wants to wait.
  const limitMs = (flags.timeout ?? 60) * 1000;
  const timeouts = { sessionMs: limitMs, ...(flags.timeout !== undefined && { initializeMs: limitMs }) };

  const request = { ...toSpec(flags), timeouts };
  const diagnoses = await withEachEngine(setup, target ? [target] : [], request, (host, plans) => {
    const live = createLive(stdout, (spinner) => [`${spinner} Examining ${plural(plans.length, "engine")}`]);
    if (!flags.json) live.start();
    const found = plans.map(async (plan) => ({
      ...(await (target ? host.diagnose(plan.engine, plan.engineOptions) : examineOneOfAll(host, plan))),
      engine: plan.engine.id,
    }));
    return Promise.all(found).finally(() => live.stop());
  });

  if (flags.json) stdout.write(jsonLine(diagnoses, 2));
  else {
    const heading = target || flags.host ? [] : [...setupLines(setup, stdout), ""];
    stdout.writeLines([...heading, ...diagnosisLines(diagnoses, { ...stdout, brief: !target })]);
  }
  if (target) return exitCodeOf(diagnoses[0]);
  const broken = setup.problems.length > 0 || diagnoses.some(({ status }) => status === "failed");
  return broken ? exitCodes.failed : exitCodes.ok;
}

/** The shell's key is for one vendor, and goes to none. What one engine refuses is its own answer, and stops no other. */
async function examineOneOfAll(host: Host, { engine, engineOptions }: SessionPlan): Promise<Diagnosis> {
  const isFromShell = engineOptions.apiKey === process.env.ROLLCALL_API_KEY?.trim();
  const options = isFromShell ? { ...engineOptions, apiKey: undefined } : engineOptions;
  try {
    return await host.diagnose(engine, options);
  } catch (error) {
    const refused =
      error instanceof RollcallError &&
      ["invalid-config", "invalid-option", "unsupported"].includes(error.code);
    if (!refused) throw error;
    const { id, label, command, args = [], limits = [] } = engine;
    const problem = { code: error.code, message: error.message, hint: error.hint };
    const unknown = { login: "unknown", withheld: [], models: [], modes: [], efforts: [] };
    return { engine: id, label, status: "failed", problem, command, args, limits, ...unknown };
  }
}

function exitCodeOf(diagnosis: Diagnosis | undefined): number {
  if (diagnosis?.status === "ready") return exitCodes.ok;
  return diagnosis?.status === "login-needed" ? exitCodes.login : exitCodes.unreachable;
}

/** One with no text is left out. */
type Field = [name: string, text: string | undefined];

const mostChoices = 20;
const mostPlaces = 8;
const mostProblemLines = 10;

function setupLines({ configFile, configFound, stateDir, plugins, hosts }: Setup, page: Page): string[] {
  const fields: Field[] = [
    ["config", literal(configFound ? configFile : `none (it would be ${configFile})`)],
    ["state", literal(stateDir)],
    ["node", `${process.versions.node} (${literal(process.execPath)})`],
    ["plugins", plugins.map(({ name, path }) => literal(`${name} (${path})`)).join("\n")],
    ["hosts", literal(Object.keys(hosts).join(", "))],
    [
      "key",
      process.env.ROLLCALL_API_KEY &&
        "ROLLCALL_API_KEY is set. It is for one vendor, so name an engine to try it there.",
    ],
  ];
  return [page.style.bold("Rollcall"), ...fieldLines(fields, page)];
}

/** A block for each engine. When `brief`, the absent ones share a line, long lists are cut and limits left out. */
function diagnosisLines(diagnoses: readonly Diagnosis[], page: Page & { brief: boolean }): string[] {
  const absent = diagnoses.filter(({ status }) => page.brief && status === "not-installed");
  const blocks = diagnoses
    .filter((diagnosis) => !absent.includes(diagnosis))
    .map((diagnosis) => [
      heading(diagnosis, page.style),
      ...fieldLines(fieldsOf(diagnosis, page.brief), page),
    ]);
  if (absent.length > 0) {
    const names = plainLine(absent.map(({ engine }) => engine).join(", "));
    blocks.push(hang(`${page.style.dim("○")} `, `Not installed: ${names}`, page.columns));
  }
  const sandbox = diagnoses.find((diagnosis) => diagnosis.sandbox)?.sandbox;
  if (sandbox && (page.brief || !sandbox.available)) blocks.push(sandboxLines(sandbox, page));
  return paragraphs(blocks);
}

function sandboxLines(
  { available, message = "", hint = "" }: NonNullable<Diagnosis["sandbox"]>,
  page: Page,
): string[] {
  const { bold, dim, green } = page.style;
  if (available) return [`${green("●")} ${bold("--sandbox")}: ${green("available")}`];
  const fields: Field[] = [
    ["problem", plain(message)],
    ["fix", plain(hint)],
  ];
  return [`${dim("○")} ${bold("--sandbox")}: not available`, ...fieldLines(fields, page)];
}

function heading({ engine, label, status }: Diagnosis, { bold, dim, green, red, yellow }: Style): string {
  const looks: Record<string, [mark: string, words: string]> = {
    ready: [green("●"), green("ready")],
    "login-needed": [yellow("●"), yellow("login needed")],
    "not-installed": [dim("○"), "not installed"],
  };
  const [mark, words] = looks[status] ?? [red("✗"), red("does not start")];
  const name = label === engine ? "" : ` (${plainLine(label)})`;
  return `${mark} ${bold(plainLine(engine))}${name}: ${words}`;
}

function fieldsOf(diagnosis: Diagnosis, brief: boolean): Field[] {
  const { problem, path, command, args, node, protocolVersion, searched = [] } = diagnosis;
  const choices = (all: readonly Choice[], current: string | undefined) => choiceList(all, current, brief);
  return [
    ["problem", problem && tellingLines(problem.message).slice(0, mostProblemLines).join("\n")],
    ["fix", problem?.hint && plain(problem.hint)],
    ["command", literal([path ?? command, ...args].map(quoted).join(" "))],
    ["searched", literal(atMost(mostPlaces, searched).join(", "))],
    ["node", node && literal(`${node.version} (${node.path}); it needs ${node.needs} or later`)],
    ["version", versionLine(diagnosis)],
    ["protocol", protocolVersion === undefined ? undefined : `ACP v${protocolVersion}`],
    ["login", protocolVersion === undefined ? undefined : loginState(diagnosis)],
    ["withheld", literal(diagnosis.withheld.join(", "))],
    ["models", choices(diagnosis.models, diagnosis.model)],
    ["modes", choices(diagnosis.modes, diagnosis.mode)],
    ["efforts", choices(diagnosis.efforts, diagnosis.effort)],
    ...(brief ? [] : diagnosis.limits).map(({ text }): Field => ["limit", plainLine(text)]),
  ];
}

function versionLine({ engine, version, measuredVersion = version }: Diagnosis): string | undefined {
  if (version === undefined || version === measuredVersion) return version && plainLine(version);
  return plainLine(
    `${version}, not the measured ${measuredVersion} (to check it: rollcall verify ${engine})`,
  );
}

function loginState({ login, loginCommand }: Diagnosis): string {
  const state = login === "ok" ? "a session opens, though only a prompt proves a key" : login;
  return plainLine(loginCommand ? `${state} (to log in: ${loginCommand})` : state);
}

function choiceList(all: readonly Choice[], current: string | undefined, brief: boolean): string {
  const others = all.map(({ id }) => id).filter((id) => id !== current);
  const listed = current ? [`${current} (current)`, ...others] : others;
  return plainLine((brief ? atMost(mostChoices, listed) : listed).join(", "));
}

function atMost(count: number, items: readonly string[]): readonly string[] {
  return items.length > count
    ? [...items.slice(0, count), `and ${items.length - count} more (see --json)`]
    : items;
}

function quoted(word: string): string {
  return /^[^\s"']+$/.test(word) ? word : JSON.stringify(word);
}

function fieldLines(fields: readonly Field[], { style, columns }: Page): string[] {
  return fields.flatMap(([name, text]) => (text ? hang(`  ${style.dim(pad(name, 10))}`, text, columns) : []));
}
