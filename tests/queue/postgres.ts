import { execFile, execFileSync } from "node:child_process";
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** A PostgreSQL of a test's own, in a temporary folder. */
export interface Postgres {
  /** Makes an empty database, and gives its URL. */
  createDatabase(): Promise<string>;
  /** One line for each row. */
  query(url: string, sql: string): Promise<string[]>;
  /** All that the database holds. Bytes are written out as text, so that a key among them can be found. */
  dump(url: string): Promise<string>;
  /** Stops it as a crash would. */
  crash(): Promise<unknown>;
  start(): Promise<unknown>;
  remove(): Promise<void>;
}

export const password = "pw-of-the-test-queue-7f3a91";

const run = promisify(execFile);
const maxBuffer = 2 ** 28;

/** Debian keeps the server's programs off PATH. */
function program(name: string): string {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(debian, version, "bin", name)).find(existsSync) ?? name;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address() as { port: number };
  await new Promise((closed) => server.close(closed));
  return port;
}

/** `addresses` are further ones to listen on, beside loopback. */
export async function startPostgres(addresses: readonly string[] = []): Promise<Postgres> {
  const folder = mkdtempSync(join(tmpdir(), "rollcall-postgres-"));
  const data = join(folder, "data");
  // PostgreSQL does not run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  const isRoot = process.getuid?.() === 0;
  // The root of a user namespace has no other user to become, so it gets another number in a further one.
  const isAlone = isRoot && /^\s*0\s+\d+\s+1\s*$/.test(readFileSync("/proc/self/uid_map", "utf8"));
  const user = isRoot && !isAlone ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const asServer = (name: string, args: string[]) =>
    isAlone
      ? run("unshare", ["--map-user=1", "--map-group=1", program(name), ...args], { cwd: folder })
      : run(program(name), args, { ...user, cwd: folder });
  const port = await freePort();
  const urlOf = (database: string) => `postgres://rollcall:${password}@127.0.0.1:${port}/${database}`;
  const query = async (url: string, sql: string) =>
    (await run(program("psql"), ["-XAtc", sql, url], { maxBuffer })).stdout.split("\n").slice(0, -1);

  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  const login = ["-U", "rollcall", "--pwfile=password", "--auth=scram-sha-256"];
  await asServer("initdb", [...login, "--no-sync", "--no-locale", "--encoding=UTF8", data]);
  writeFileSync(join(data, "pg_hba.conf"), "host all rollcall samenet scram-sha-256\n");
  const listen = ["127.0.0.1", ...addresses].join(",");
  const settings = `-p ${port} -c listen_addresses=${listen} -c unix_socket_directories=''`;
  const start = () => asServer("pg_ctl", ["start", "-D", data, "-l", "server.log", "-o", settings]);
  const crash = () => asServer("pg_ctl", ["stop", "-D", data, "-m", "immediate"]);
  await start();

  let databases = 0;
  return {
    async createDatabase() {
      const name = `queue_${++databases}`;
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    query,
    async dump(url) {
      const env = { ...process.env, PGOPTIONS: "-c bytea_output=escape" };
      return (await run(program("pg_dump"), [url], { env, maxBuffer })).stdout;
    },
    crash,
    start,
    async remove() {
      await crash().catch(() => {});
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
