// One server with a tiny registry for each package manager. Each holds a package whose function doubles a number.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, normalize } from "node:path";
import { plant } from "../../packages/acp-sandbox/test/support.js";

/** Debian's packages of Maven's plugins and of JUnit. */
export const mavenRepository = "/usr/share/maven-repo";

export interface Registries {
  /** `HOST:PORT`. */
  host: string;
  paths: string[];
  close(this: void): void;
}

/** The address is not the usual one of loopback, so a tool reaches it only through the sandbox's proxy. */
export async function serveRegistries(folder: string): Promise<Registries> {
  const files = new Map<string, Buffer | string>();
  const paths: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    paths.push(url);
    const inMaven = join(mavenRepository, normalize(url.replace(/^\/maven/, "")));
    const body = files.get(url) ?? (/\.(jar|pom)$/.test(url) && existsSync(inMaven) && readFileSync(inMaven));
    response.writeHead(body ? 200 : 404, {
      "content-type": url.endsWith("/") ? "text/html" : "application/json",
    });
    response.end(body || "{}");
  });
  await once(server.listen(0, "127.0.0.2"), "listening");
  const host = `127.0.0.2:${(server.address() as AddressInfo).port}`;

  function pack(name: string, contents: Record<string, string>, command = ["tar", "czf"]): Buffer {
    const [cwd, archive] = [join(folder, `${name}-files`), join(folder, name)];
    for (const [path, text] of Object.entries(contents)) plant(join(cwd, path), text);
    const roots = new Set(Object.keys(contents).map((path) => path.replace(/\/.*/, "")));
    execFileSync(command[0] ?? "", [...command.slice(1), archive, ...roots], { cwd });
    return readFileSync(archive);
  }

  for (const name of ["twice", "twice-again"]) {
    const manifest = { name, version: "1.0.0" };
    const tarball = pack(name, {
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": "module.exports = (n) => 2 * n;",
    });
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const versions = {
      "1.0.0": {
        ...manifest,
        dist: { tarball: `http://${host}/npm/${name}/-/${name}-1.0.0.tgz`, integrity },
      },
    };
    const time = { "1.0.0": "2020-01-01T00:00:00Z" };
    files.set(`/npm/${name}`, JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions, time }));
    files.set(`/npm/${name}/-/${name}-1.0.0.tgz`, tarball);
  }

  const wheel = "twice-1.0-py3-none-any.whl";
  const inWheel = {
    "twice.py": "def twice(n): return 2 * n\n",
    "twice-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: twice\nVersion: 1.0\n",
    "twice-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "twice-1.0.dist-info/RECORD": "",
  };
  files.set("/pypi/twice/", `<!doctype html><a href="/pypi/${wheel}">${wheel}</a>`);
  files.set(`/pypi/${wheel}`, pack(wheel, inWheel, ["/usr/bin/python3", "-m", "zipfile", "-c"]));

  const crate = pack("twice.crate", {
    "twice-1.0.0/Cargo.toml": '[package]\nname = "twice"\nversion = "1.0.0"\n',
    "twice-1.0.0/src/lib.rs": "pub fn twice(n: u32) -> u32 { 2 * n }\n",
  });
  const cksum = createHash("sha256").update(crate).digest("hex");
  files.set("/cargo/config.json", JSON.stringify({ dl: `http://${host}/cargo/files` }));
  files.set(
    "/cargo/tw/ic/twice",
    JSON.stringify({ name: "twice", vers: "1.0.0", deps: [], cksum, features: {} }),
  );
  files.set("/cargo/files/twice/1.0.0/download", crate);

  return { host, paths, close: () => server.close().closeAllConnections() };
}
