// Takes the logins out of package managers' settings. Comments go too, since old tokens are often left in them.

const secretName = /token|passw|secret|credential|_auth|authIdent|api[-_]?key|\botp\b/i;

const withoutUrlLogins = (text: string) => text.replace(/(?<=:\/\/)[^\s/"']*@/g, "");
const linesOf = (text: string) => text.split(/\r?\n/).filter((line) => !/^\s*[#;]/.test(line));

/** For an `.npmrc`. Only what is known to be harmless stays: registries, certificates, switches and numbers. */
export function npmSettings(text: string): string {
  const kept = linesOf(text).filter((line) => {
    const [, name = "", value = ""] = /^\s*([^=\s]+)\s*=\s*(.*?)\s*(?:\s[#;].*)?$/.exec(line) ?? [];
    if (/^(@[^:]+:)?registry$|^(ca(\[\]|file)?|nodedir|node-linker|save-prefix|before)$/.test(name))
      return true;
    return /^[a-z][\w-]*$/i.test(name) && !secretName.test(name) && /^(true|false|\d+)$/.test(value);
  });
  return withoutUrlLogins(kept.map((line) => `${line.replace(/\s[#;].*/, "")}\n`).join(""));
}

/** For TOML, YAML and INI, whose settings are a name and a value on one line, or in an inline table. */
export function lineSettings(text: string): string {
  const inlinePair = /(?<=[{,])\s*"?([\w-]+)"?\s*[=:]\s*("[^"]*"|'[^']*'|[^\s,{}]+)\s*,?/g;
  const kept = linesOf(text.replace(/^[^=\n]*=\s*("""|''')[\s\S]*?\1/gm, (all) => (isSecret(all) ? "" : all)))
    .filter((line) => !isSecret(line))
    .map((line) =>
      line
        .replace(/\s#[^"']*$/, "")
        .replace(inlinePair, (pair, name: string) => (secretName.test(name) ? "" : pair))
        .replace(/,\s*\}/g, " }"),
    );
  return withoutUrlLogins(kept.join("\n"));
}

function isSecret(line: string): boolean {
  return secretName.test(/^[\s-]*("[^"]*"|[\w.-]+)\s*[=:\s]/.exec(line)?.[1] ?? "");
}

/** For Maven's `settings.xml`. */
export function mavenSettings(text: string): string {
  const secretElement =
    /<(servers|proxies|[\w.-]*(?:token|pass|secret|key)[\w.-]*)(?:\s*\/>|[\s>][\s\S]*?<\/\1\s*>)/gi;
  return withoutUrlLogins(text.replace(/<!--[\s\S]*?-->/g, "").replace(secretElement, ""));
}
