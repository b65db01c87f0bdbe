import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import type { Notice } from "@rollcall/acp-client";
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

/** The value of `NO_PROXY`: the sandbox's own loopback, unless every port of the real one was allowed. */
export function proxyExceptions(entries: readonly string[]): string {
  if (process.platform !== "linux") return "";
  return loopbackNames
    .filter((name) => !entries.includes(name))
    .map((name) => name.replace(/^\[|\]$/g, ""))
    .join(",");
}

export function blockedNotice(host: string, port: number): Notice {
  const target = [80, 443].includes(port) ? withBrackets(host) : `${withBrackets(host)}:${port}`;
  // The agent chose the text, and the user may paste the flag into a shell.
  if (!hostPattern.test(target.toLowerCase())) {
    return { level: "warning", text: "The sandbox blocked a connection to a host with a malformed name." };
  }
  const text = `The sandbox blocked a connection to ${target}. To allow it, add --allow-host ${target}`;
  return { level: "warning", text };
}
