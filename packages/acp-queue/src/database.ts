import { setTimeout as sleep } from "node:timers/promises";
import type { Notice } from "@rollcall/acp-client";
import { messageOf, RollcallError, textAt } from "@rollcall/helpers";
import pg from "pg";
import { type Db, PgBoss } from "pg-boss";
import { migrate, type Sql } from "./tables.js";

/** `db` is the same transaction, for pg-boss. */
export interface Transaction {
  sql: Sql;
  db: Db;
}

export const jobsSchema = "rollcall_jobs";
const retryMs = 500;
const day = 86_400;
/** The classes of SQLSTATE that can pass: a connection, a deadlock, a lack of space, and a shutdown. */
const passingStates = /^(08|25|40|53|57|58)/;

export const isOutage = (error: unknown): boolean => textAt(error, "code") === "queue-unreachable";

/** The connections to one queue. */
export class Database {
  /** The server and the database, without the login. */
  readonly name: string;
  readonly boss: PgBoss;
  id = "";
  /** Is told when the server has gone, and when it is back. */
  onNotice: ((notice: Notice) => void) | undefined;
  readonly #settings: pg.PoolConfig;
  readonly #pool: pg.Pool;
  #isDown = false;

  private constructor(url: string) {
    if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url.replace("@/", "@localhost/")))
      throw new RollcallError("invalid-option", "A queue is named by the URL of a PostgreSQL database", {
        hint: "Write postgres://USER:PASSWORD@HOST/DATABASE, with %23 for a # in the password, and so on.",
      });
    this.#settings = {
      connectionString: url,
      application_name: "rollcall",
      connectionTimeoutMillis: 10_000,
      query_timeout: 120_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      // A process that is frozen in a transaction must not hold up the others.
      idle_in_transaction_session_timeout: 10_000,
    };
    const { host, port, database } = new pg.Client(this.#settings);
    this.name = `${host}:${port}/${database}`;
    // A connection that breaks also fails its query, where that is handled.
    this.#pool = new pg.Pool({ ...this.#settings, max: 4 })
      .on("error", () => {})
      .on("connect", (client) => client.on("error", () => {}));
    this.boss = new PgBoss({
      db: this.#on(this.#pool).db,
      schema: jobsSchema,
      createSchema: false,
      schedule: false,
      registerInstance: false,
      // A worker calls `supervise` itself, when it knows that the others have had time to report.
      supervise: false,
      monitorIntervalSeconds: 1,
    }).on("error", () => {});
  }

  /** Creates or upgrades the tables if need be. */
  static async open(url: string): Promise<Database> {
    const database = new Database(url);
    try {
      database.id = await database.transaction(({ sql }) => migrate(sql));
      await database.boss.start();
      return database;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  /** Each engine has a queue, so a task goes only to a worker that has its engine. */
  addEngine(engine: string): Promise<void> {
    // These are as good as off. A worker sets a job's heartbeat, and counts the workers that it has lost.
    const limits = { expireInSeconds: 14 * day, retentionSeconds: 3650 * day, retryLimit: 1_000_000 };
    return this.boss.createQueue(engine, { ...limits, retryDelay: 0 });
  }

  readonly sql: Sql = (text, values) => this.#on(this.#pool).sql(text, values);

  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const client = await this.#pool.connect().catch(this.#fail);
    const transaction = this.#on(client);
    try {
      await transaction.sql("BEGIN");
      const result = await work(transaction);
      await transaction.sql("COMMIT");
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back.
      client.release(true);
      throw error;
    }
  }

  /** Repeats `work` for as long as the server is away. Once the signal has fired, a failure is thrown. */
  async patiently<Result>(work: () => Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
    for (;;) {
      try {
        const result = await work();
        if (this.#isDown) this.onNotice?.({ level: "info", text: "The queue answers again." });
        this.#isDown = false;
        return result;
      } catch (error) {
        if (!isOutage(error) || signal?.aborted) throw error;
        if (!this.#isDown)
          this.onNotice?.({ level: "warning", text: `${messageOf(error)}. Waiting for it.` });
        this.#isDown = true;
        await sleep(retryMs);
      }
    }
  }

  /** Gives nothing if another process has the lock. It ends with this process, and is taken again after an outage. */
  async tryLock(name: string): Promise<{ release(): Promise<void> } | undefined> {
    const take = async () => {
      const client = new pg.Client(this.#settings).on("error", () => {});
      try {
        await client.connect().catch(this.#fail);
        const text = "SELECT WHERE pg_try_advisory_lock(hashtextextended($1, 0))";
        if ((await this.#on(client).sql(text, [`rollcall ${name}`])).length > 0) return client;
      } catch (error) {
        await client.end();
        throw error;
      }
      await client.end();
      return undefined;
    };
    const released = new AbortController();
    async function hold(first: pg.Client): Promise<void> {
      let client: pg.Client | undefined = first;
      while (await sleep(2000, true, { signal: released.signal }).catch(() => false)) {
        if (await client?.query("SELECT").catch(() => undefined)) continue;
        await client?.end();
        client = await take().catch(() => undefined);
      }
      await client?.end();
    }
    const first = await take();
    const held = first && hold(first);
    return held && { release: () => (released.abort(), held) };
  }

  async close(): Promise<void> {
    await this.boss.stop({ graceful: false }).catch(() => {});
    if (!this.#pool.ending) await this.#pool.end();
  }

  #on(connection: pg.Pool | pg.ClientBase): Transaction {
    const executeSql = (text: string, values?: unknown[]) => connection.query(text, values).catch(this.#fail);
    return {
      sql: async (text, values) => (await executeSql(text, values as unknown[])).rows,
      db: { executeSql },
    };
  }

  readonly #fail = (cause: unknown): never => {
    // A host with two addresses fails with an error that has a code and no message.
    const reason = messageOf(cause) || textAt(cause, "code");
    if (this.#pool.ending) throw new RollcallError("closed", "The queue is closed");
    if (cause instanceof pg.DatabaseError && !passingStates.test(cause.code ?? ""))
      throw new RollcallError("queue-failed", `The queue at ${this.name} refused: ${reason}`, { cause });
    const message = `Cannot use the queue at ${this.name}: ${reason}`;
    throw new RollcallError("queue-unreachable", message, { kind: "unreachable", cause });
  };
}
