import { RollcallError } from "@rollcall/helpers";

export type Sql = <Row = object>(text: string, values?: readonly unknown[]) => Promise<Row[]>;

/** The tables' version is the number of these that have run. Add to the list, and never change an entry. */
export const migrations: readonly string[] = [
  `
  -- pg-boss fills it, and has migrations of its own. Two of it can fail if both make the schema.
  CREATE SCHEMA IF NOT EXISTS rollcall_jobs;
  CREATE TABLE rollcall.batches (
    name text PRIMARY KEY,
    record json NOT NULL,
    started_at timestamptz NOT NULL,
    engine_limit integer,
    max_cost double precision,
    spent double precision NOT NULL DEFAULT 0
  );
  -- The type is json and not jsonb, which refuses a NUL in an agent's text.
  CREATE TABLE rollcall.tasks (
    id text PRIMARY KEY,
    batch text NOT NULL REFERENCES rollcall.batches ON DELETE CASCADE,
    engine text NOT NULL,
    entry json NOT NULL,
    work json NOT NULL,
    pack text,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Its job in pg-boss, for as long as it waits or runs.
    job uuid UNIQUE,
    worker text,
    lost_workers integer NOT NULL DEFAULT 0,
    is_cancelled boolean NOT NULL DEFAULT false,
    summary json,
    result json,
    changes bytea,
    ended_at timestamptz,
    is_finished boolean NOT NULL DEFAULT false,
    -- The batch's command makes the branch, since a worker cannot write to the repository.
    wants_branch boolean NOT NULL,
    is_reported boolean NOT NULL DEFAULT false
  );
  CREATE INDEX ON rollcall.tasks (batch, engine) WHERE job IS NOT NULL;
  CREATE INDEX ON rollcall.tasks (batch) WHERE NOT is_reported AND (job IS NULL OR worker IS NOT NULL);
  CREATE TABLE rollcall.packs (
    commit text PRIMARY KEY,
    bytes bytea NOT NULL,
    used_at timestamptz NOT NULL DEFAULT now()
  );
  CREATE TABLE rollcall.workers (
    id text PRIMARY KEY,
    name text NOT NULL,
    engines text[] NOT NULL,
    -- By engine, why it takes none of its tasks now. A batch that starts ends every pause, and counts that here.
    pauses json NOT NULL DEFAULT '{}',
    wake_ups integer NOT NULL DEFAULT 0,
    alive_until timestamptz NOT NULL
  );
  `,
];

interface About {
  /** Tells this queue from others, whatever URL leads to it. */
  id: string;
  version: number;
}

async function readAbout(sql: Sql): Promise<About | undefined> {
  const [table] = await sql("SELECT FROM pg_tables WHERE schemaname = 'rollcall' AND tablename = 'about'");
  return table && (await sql<About>("SELECT id, version FROM rollcall.about"))[0];
}

export function refuseNewer(version: number, known: number = migrations.length): void {
  if (version <= known) return;
  const message = `The queue's tables have version ${version}, and this Rollcall knows only ${known}`;
  throw new RollcallError("queue-too-new", message, { hint: "Upgrade Rollcall on this machine." });
}

/** Brings the tables up to date, and gives the queue's id. `sql` must be in a transaction. */
export async function migrate(sql: Sql, steps: readonly string[] = migrations): Promise<string> {
  let about = await readAbout(sql);
  if (about?.version === steps.length) return about.id;
  const key = "hashtextextended('rollcall tables', 0)";
  // Only a transaction that begins after the wait is sure to see the schema that another has made.
  await sql(`SELECT pg_advisory_lock(${key}); COMMIT AND CHAIN`);
  await sql(`SELECT pg_advisory_xact_lock(${key}), pg_advisory_unlock(${key})`);
  await sql(`
    CREATE SCHEMA IF NOT EXISTS rollcall;
    CREATE TABLE IF NOT EXISTS rollcall.about AS SELECT gen_random_uuid() AS id, 0 AS version`);
  about = (await readAbout(sql)) as About;
  refuseNewer(about.version, steps.length);
  for (const step of steps.slice(about.version)) await sql(step);
  await sql("UPDATE rollcall.about SET version = $1", [steps.length]);
  return about.id;
}
