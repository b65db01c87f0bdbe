import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { RollcallError } from "@rollcall/acp-transport";

const hostPattern =
  /^(?<host>(?:\*\.(?=[^.]+\.))?[\w-]+(?:\.[\w-]+)*|\[[\da-f:]+\])(?::(?<port>[1-9]\d{0,4}))?$/;
const loopbackNames = ["localhost", "127.0.0.1", "[::1]"];
const withBrackets = (host: string) => (isIP(host) === 6 ? `[${host}]` : host);

/** Refuses an entry that could never match. */
export function checkHosts(entries: readonly string[]): string[] {
  return entries.map((entry) => {
    const parts = hostPattern.exec(entry.toLowerCase())?.groups;
    if (parts && Number(parts.port ?? 0) < 2 ** 16) return entry.toLowerCase();
    throw new RollcallError(
      "invalid-option",
      `The sandbox cannot allow ${JSON.stringify(entry)}: it is not a host`,
      {
        hint: "Write it like example.com, *.example.com or 127.0.0.1:3000, with no scheme or path.",
      },
    );
  });
}

/** Each URL's host and port. The proxy refuses a name that leads to this machine, unless its address is listed too. */
export async function hostsOfUrls(urls: readonly string[]): Promise<string[]> {
  const entries = urls
    .filter((url) => URL.canParse(url))
    .map(async (url) => {
      const { hostname, port, protocol } = new URL(url);
      const hosts = [hostname, ...(await localAddressesOf(hostname))];
      return hosts.map((host) => `${host}:${port || (protocol === "http:" ? 80 : 443)}`);
    });
  return (await Promise.all(entries)).flat();
}

async function localAddressesOf(name: string): Promise<string[]> {
  if (isIP(name) || loopbackNames.includes(name)) return [];
  const ours = Object.values(networkInterfaces()).flatMap(
    (list) => list?.map(({ address }) => address) ?? [],
  );
  const found = await lookup(name, { all: true }).catch(() => []);
  return found
    .map(({ address }) => address)
    .filter((address) => address.startsWith("127.") || ours.includes(address))
    .map(withBrackets);
}

/** The loopback ports among the hosts, which must be forwarded into a sandbox that has a loopback of its own. */
export function loopbackPorts(entries: readonly string[]): { address: string; host: string; port: number }[] {
  if (process.platform !== "linux") return [];
  return entries.flatMap((entry) => {
    const { host = "", port } = hostPattern.exec(entry)?.groups ?? {};
    if (!port || !loopbackNames.includes(host)) return [];
    return { address: entry.replace("localhost", "127.0.0.1"), host, port: Number(port) };
  });
}

/** The value of `NO_PROXY`: loopback. On Linux that is the sandbox's own, unless every port of the real one was allowed. */
export function proxyExceptions(entries: readonly string[]): string {
  return loopbackNames
    .filter((name) => process.platform !== "linux" || !entries.includes(name))
    .map((name) => name.replace(/^\[|\]$/g, ""))
    .join(",");
}

/** A blocked connection as `--allow-host` takes it. The agent chose the text, so it may be no host at all. */
export function hostEntry(host: string, port: number): string | undefined {
  const entry = [80, 443].includes(port) ? withBrackets(host) : `${withBrackets(host)}:${port}`;
  return hostPattern.test(entry.toLowerCase()) ? entry : undefined;
}

/** The user's own proxy, as the runtime reads it, and the variable of one that the runtime cannot use. */
export function parentProxy(env: NodeJS.ProcessEnv): { env: Record<string, string>; unusable?: string } {
  const isHttp = (name: string) => !/^(?!https?:)\w+:\/\//i.test(env[name] ?? "");
  const setOf = (...names: string[]) =>
    names.flatMap((name) => [name, name.toLowerCase()]).filter((name) => env[name]);
  const chosen = ["HTTP_PROXY", "HTTPS_PROXY"].flatMap((name) => {
    const source = setOf(name, "ALL_PROXY").find(isHttp);
    return source ? [[name, env[source] ?? ""] as const] : [];
  });
  const unusable = chosen.length > 0 ? undefined : setOf("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")[0];
  return { env: Object.fromEntries(chosen), unusable };
}
