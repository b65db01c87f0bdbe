const ofOneHop = /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-(length|encoding))$/;

/** Leaves out the headers that describe one connection, since a forwarded message travels over two. */
export function endToEndHeaders(headers: Readonly<Record<string, unknown>>): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !ofOneHop.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}
