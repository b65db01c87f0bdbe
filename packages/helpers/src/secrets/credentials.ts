// Tells credentials from ordinary settings. A variable that is in doubt is withheld, which harms no text. A value is
// masked only if it is unlikely to be in a text for another reason.

import { entriesOf, fieldsOf, listAt, textAt } from "../fields.js";
import { isKeyShaped, isRandom, isSecretValue, isWords } from "./values.js";

const SECRET_WORD = "token|secrets?|password|passwd|passphrase|credentials?|authorization|cookies?";
const KEY_WORD = "(?:api|access|private|secret|account)_?key";
const SURE_NAME = new RegExp(
  `(?:${SECRET_WORD}|${KEY_WORD}|(?:^|_|ssh|db|pg|smtp)pass|(?:^|_)(?:pat|jwt|creds|bearer|webhook)|_pwd?)(?:_|\\d|$)` +
    "|(?:^|_)auth$|^(?:bw|op)_session",
  "i",
);
const POSSIBLE_NAME = /(?:^|_)(?:keys?|auth|dsn)(?:_|\d|$)/i;
/** Such as `TOKEN_URL`, which is about a credential, and `SORT_KEY`, which is another kind of key. */
const SETTING_NAME = new RegExp(
  "_(?:name|file|path|dir|type|method|mode|header|endpoint|host|domain|user|username|provider|issuer|scopes?|id|ttl|" +
    "limit|expiry|prefix|field|algorithm|command|backend)$|(?:token|auth)_ur[il]$|" +
    "(?:^|_)(?:sort|order|group|cache|partition|primary|foreign|routing|shard|index|project|issue|object)_key$",
  "i",
);
const FIELD_NAME = new RegExp(`(?:${SECRET_WORD}|${KEY_WORD})$`, "i");
/** Git fails outright without one of its numbered entries, and nothing works without the proxy. */
const ALWAYS_NEEDED = /^(?:GIT_CONFIG_(?:KEY|VALUE)_\d+|SSH_AUTH_SOCK|(?:\w+_)?PROXY)$/i;

/** Logins as URLs, Oracle's JDBC driver and Go's MySQL driver spell them. */
const LOGINS = [
  /:\/\/[^\s/:@]*:([^\s/]+)@/g,
  /\bjdbc:oracle:\w+:[^\s/@:]+\/([^\s@]+)@/g,
  /^[^\s/:@]+:(\S+)@(?:tcp|unix)\(/g,
];
/** A user name with no password is a token, unless it is a short name such as `git`. */
const TOKEN_AS_USER = /https?:\/\/(?![a-z]{1,8}@)([^\s/:@]+)(?::|:x-oauth-basic)?@/g;
/** `name=value`, in a query or a connection string. */
const PAIR =
  /(?<=^|[?&;,\s])(\w[\w.-]{0,63}) ?= ?(?:"([^"]+)"|'([^']+)'|\{([^{}]+)\}|((?:Bearer |Basic )?[^\s;&"']+))/g;
const JSON_PAIR = /"([\w.-]{1,64})"\s*:\s*"([^"]+)"/g;

const underscored = (name: string) => name.replaceAll(/[^A-Za-z\d]/g, "_");

export function isCredentialVariable(name: string, value = ""): boolean {
  if (ALWAYS_NEEDED.test(name)) return false;
  return hasCredentialName(name, value) || isKeyShaped(value) || credentialsWithin(value).length > 0;
}

function hasCredentialName(name: string, value: string): boolean {
  const words = underscored(name);
  // Desktops and terminals have sessions too, whose values are names or UUIDs.
  const isLoginSession = /_session$/i.test(words) && isRandom(value.replace(/^[\da-f-]{36}$/i, ""));
  return SURE_NAME.test(words) || POSSIBLE_NAME.test(words) || isLoginSession;
}

/** Stricter than for variables: in JSON, `key`, `authMethods` and `inputTokens` are ordinary. */
export function isCredentialField(name: string): boolean {
  const isVariable = /^[A-Z\d]+_[A-Z\d_]+$/.test(name);
  return isVariable
    ? hasCredentialName(name, "") && !SETTING_NAME.test(name)
    : FIELD_NAME.test(underscored(name));
}

/** What to mask of a variable, a header or a flag. A password that is a plain word is masked only after its name. */
export function secretsOfVariable(name: string, value: string): string[] {
  const jsonPairs = value.includes('"') ? [...value.matchAll(JSON_PAIR)] : [];
  const inJson = jsonPairs.filter(([, key = ""]) => isCredentialField(key));
  const secrets = [...secretsWithin(value), ...inJson.flatMap(([, , text = ""]) => withoutScheme(text))];
  if (ALWAYS_NEEDED.test(name) || !(hasCredentialName(name, value) || isKeyShaped(value))) return secrets;
  const words = underscored(name);
  const isSure = SURE_NAME.test(words);
  const isOrdinary = SETTING_NAME.test(words) || (!isSure && (value.length < 8 || isWords(value)));
  if (isOrdinary && !isRandom(value)) return secrets;
  if (isSecretValue(value)) return [...secrets, ...withoutScheme(value)];
  return /pass|_pw/i.test(name) && value !== "" ? [...secrets, `${name}=${value}`] : secrets;
}

/** What to mask of a URL or a connection string. A password that is a plain word is masked only in its place. */
function secretsWithin(text: string): string[] {
  return credentialsWithin(text).flatMap(({ value, inPlace }) =>
    isSecretValue(value) ? [...withoutScheme(value), ...decoded(value)] : inPlace,
  );
}

function credentialsWithin(text: string): { value: string; inPlace: string }[] {
  // Every start looks at every variable, and few have either sign.
  if (!text.includes("@") && !text.includes("=")) return [];
  const logins = [...LOGINS, TOKEN_AS_USER].flatMap((pattern) => [...text.matchAll(pattern)]);
  const pairs = [...text.matchAll(PAIR)].filter(({ 1: name = "", index }) => {
    const inQuery = /[?&]/.test(text.charAt(index - 1));
    return (
      isCredentialField(name) ||
      /^pwd$|signature$/i.test(name) ||
      (inQuery && /^(?:(?:(?:server|auth|app|client)[_-]?)?key|sig|auth|pass)$/i.test(name))
    );
  });
  const found = [
    ...logins.map(([inPlace, value = ""]) => ({ value, inPlace })),
    ...pairs.map(([inPlace, , ...quotings]) => ({ value: quotings.find(Boolean) ?? "", inPlace })),
  ];
  // `$NAME` is a reference to a credential, as in an exported shell function.
  return found.filter(({ value }) => !/^\$(?:\{\w+\}|[A-Z_]+$)/.test(value));
}

function withoutScheme(value: string): string[] {
  return [value, value.replace(/^(?:Bearer|Basic|Token) /i, "")].filter(isSecretValue);
}

function decoded(value: string): string[] {
  return [new URLSearchParams(`v=${value}`).get("v") ?? ""].filter(isSecretValue);
}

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
