const SECRET_ENDING = "token|secrets?|password|passwd|passphrase|credentials?|authorization|cookies?";
const KEY_ENDING = "(?:api|access|private|secret)_?key";
const VARIABLE = new RegExp(
  `(?:${SECRET_ENDING}|${KEY_ENDING}|(?:^|_)(?:keys?|auth|pass|pat|jwt|dsn|creds|bearer|webhook)|_pwd)(?:_|\\d|$)`,
  "i",
);
const FIELD = new RegExp(`(?:${SECRET_ENDING}|${KEY_ENDING})$`, "i");
/** Git fails outright without one of its numbered entries, and nothing works without the proxy. */
const ALWAYS_NEEDED = /^(?:GIT_CONFIG_(?:KEY|VALUE)_\d+|SSH_AUTH_SOCK|(?:\w+_)?PROXY)$/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
const PATH = /^(?:\/[A-Z]?[a-z._-]+\/|~[\\/]|\.{1,2}[\\/]|[A-Za-z]:[\\/])/;
const PLAIN_WORD = /^[A-Za-z][a-z]{0,9}$/;
const MIN_SECRET_LENGTH = 8;

const underscored = (name: string) => name.replaceAll(/[^A-Za-z\d]/g, "_");

export function isCredentialVariable(name: string, value = ""): boolean {
  return !ALWAYS_NEEDED.test(name) && (VARIABLE.test(underscored(name)) || URL_PASSWORD.test(value));
}

/** Stricter than for variables: in JSON, `key`, `authMethods` and `inputTokens` are ordinary. */
export function isCredentialField(name: string): boolean {
  return /^[A-Z\d]+_[A-Z\d_]+$/.test(name) ? isCredentialVariable(name) : FIELD.test(underscored(name));
}

/** Whether a value is unlikely to turn up in text by chance, so that masking it garbles nothing. */
export function isDistinctive(value: string): boolean {
  return value.length >= MIN_SECRET_LENGTH && !PLAIN_WORD.test(value) && !PATH.test(value);
}

export function secretsOfVariable(name: string, value: string): string[] {
  const whole = isCredentialVariable(name) ? value : "";
  return [whole, URL_PASSWORD.exec(value)?.[1] ?? ""].filter(isDistinctive);
}
