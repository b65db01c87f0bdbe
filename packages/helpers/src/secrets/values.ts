// What a value looks like, whatever its name.

const KEY_PREFIXES =
  "sk- sk_live_ xai- glpat- xoxa- xoxb- xoxp- gho_ ghp_ ghs_ ghu_ github_pat_ npm_ AIza AKIA".split(" ");
const WELL_KNOWN_KEY = new RegExp(`(?<![\\w-])(?:${KEY_PREFIXES.join("|")})[\\w-]{16,}`, "g");
const LONGEST_KEY = 512;
const PATH = /^(?:\/[A-Z]?[a-z._-]+\/|~[\\/]|\.{1,2}[\\/]|[A-Za-z]:[\\/])/;
const PLAIN_WORD = /^(?:[A-Za-z][a-z]{0,9}|[A-Z]{1,7})$/;
/** What people give a local server that wants no key. */
const PLACEHOLDER =
  /^(?:sk-)?(?:lm-?studio|llama[.-]?cpp|placeholder|(?:not|no[_-]key|no)[_-](?:needed|required|used|key))$/i;
const WORD = /^(?:[A-Za-z][a-z]{0,13}(?:[A-Z][a-z]{1,13})*|[A-Z]{1,14}|)\d{0,2}$/;

/** Whether a value that was given as a credential can be masked without altering ordinary text. */
export function isSecretValue(value: string): boolean {
  if (/^\d+$/.test(value))
    return value.length >= 6 && !"1234567890".startsWith(value) && !value.endsWith("000");
  return value.trim().length >= 5 && !PLAIN_WORD.test(value) && !PLACEHOLDER.test(value) && !PATH.test(value);
}

/** Whether it holds a UUID, or a long run of letters and digits. */
export function isRandom(value: string): boolean {
  const runs = value.match(/[A-Za-z\d]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi) ?? [];
  return runs.some((run) => /\d/.test(run) && /[a-z]/i.test(run));
}

/** Whether it reads as a name, such as `created_at` or `userId`, that does not call itself a secret. */
export function isWords(value: string): boolean {
  return (
    !/^sk-|secret|token|passw/i.test(value) && value.split(/[\s_./:,-]/).every((word) => WORD.test(word))
  );
}

export function isKeyShaped(value: string): boolean {
  return value.includes("PRIVATE KEY-----") || (value !== "" && replaceKeyShapes(value, "") === "");
}

/** A key has a digit or is all capitals, which tells it from a name such as `npm_config_global_prefix`. */
export function replaceKeyShapes(text: string, replacement: string): string {
  return text.replace(WELL_KNOWN_KEY, (word) =>
    /[a-z]/.test(word) && !/\d/.test(word) ? word : replacement,
  );
}

/** The length of the text's last word, if that begins like a well-known key, and otherwise zero. */
export function unfinishedKeyLength(text: string): number {
  const word =
    text
      .slice(-LONGEST_KEY)
      .split(/[^\w-]/)
      .at(-1) ?? "";
  return KEY_PREFIXES.some((prefix) => prefix.startsWith(word) || word.startsWith(prefix)) ? word.length : 0;
}
