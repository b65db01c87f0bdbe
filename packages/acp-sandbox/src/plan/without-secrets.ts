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

/** A name and its value, which can go on in triple quotes, or in YAML on lines that are indented further. */
const setting =
  /^([ \t]*)(?:- )?("[^"\n]*"|[^\s=]+?)(?:[ \t]*=|:(?=\s)|[ \t])[ \t]*(?:("{3}|'{3})[\s\S]*?\3|[>|][-+]?(?:\n\1[ \t].*)+|(?:\n\1[ \t][^:\n]*$)+|.*)$/gm;
const inlinePair = /(?<=[{,])\s*"?([\w-]+)"?\s*[=:]\s*("[^"]*"|'[^']*'|[^\s,{}]+)\s*,?/g;

/** For TOML, YAML and INI. */
export function lineSettings(text: string): string {
  const kept = linesOf(text)
    .join("\n")
    .replace(setting, (all, _indent, name: string) => (secretName.test(name) ? "" : all))
    .replace(/[ \t]#[^"'\n]*$/gm, "")
    .replace(inlinePair, (pair, name: string) => (secretName.test(name) ? "" : pair))
    .replace(/,[ \t]*\}/g, " }");
  return withoutUrlLogins(kept);
}

/** For Maven's `settings.xml`. */
export function mavenSettings(text: string): string {
  const secretElement =
    /<(servers|proxies|[\w.-]*(?:token|pass|secret|key)[\w.-]*)(?:\s*\/>|[\s>][\s\S]*?<\/\1\s*>)/gi;
  return withoutUrlLogins(text.replace(/<!--[\s\S]*?-->/g, "").replace(secretElement, ""));
}
