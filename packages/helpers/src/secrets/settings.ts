import { entriesOf, fieldsOf, listAt, textAt } from "../fields.js";
import { secretsOfVariable, secretsWithin } from "./credentials.js";
import { isRandom, isSecretValue } from "./values.js";

/** The secrets in how a program is started or reached: its `env`, `args`, `url` and `headers`. */
export function secretsOfSettings(settings: unknown): string[] {
  const { env, headers } = fieldsOf(settings);
  const command = textAt(settings, "command") ?? "";
  const named = [...pairsOf(env), ...pairsOf(headers)];
  return [
    ...named.flatMap(([name, value]) => secretsOfVariable(name, value)),
    ...secretsOfArguments(listAt(settings, "args").map(String)),
    ...secretsOfUrl(textAt(settings, "url") ?? (command.includes("://") ? command : "")),
  ];
}

/** Takes both an object and a list of `{ name, value }`. */
function pairsOf(table: unknown): [string, string][] {
  const listed = entriesOf(table).map(({ name, value }) => [name, value]);
  return [...listed, ...Object.entries(fieldsOf(table))].flatMap(([name, value]) =>
    typeof value === "string" ? [[String(name), value]] : [],
  );
}

function secretsOfArguments(args: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    if (/^https?:\/\//.test(arg)) return secretsOfUrl(arg);
    // `--token=X`, `NAME=X` and `Header: X`, or else the value of the flag before it.
    const [, name, value] =
      /^(?:--[\w-]+=(?=[\w-]+: |[A-Z_]+=))?-*([\w-]+)(?:=|:(?!\/\/) ?)(.+)$/s.exec(arg) ?? [];
    const flag = /^--?([\w-]+)$/.exec(args[index - 1] ?? "")?.[1];
    const ofFlag = secretsOfVariable(arg.startsWith("-") ? "" : (flag ?? ""), arg);
    return name && value ? [...ofFlag, ...secretsOfVariable(name, value)] : ofFlag;
  });
}

/** Some services put the key in the path, or in a parameter with any name. */
function secretsOfUrl(url: string): string[] {
  const parts = url.split(/[/?&=#]/).slice(3);
  return [...secretsWithin(url), ...parts.filter((part) => isRandom(part) && isSecretValue(part))];
}
