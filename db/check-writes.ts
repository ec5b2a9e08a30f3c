import type { UnwritableCause } from "../lib/model/unwritable";
import type { Sql } from "./connection";
import { unwritableCause } from "./faults";

const PROBE_EVERY_MS = 5000;
/** The probe may pass though a write was refused, if that went to another tablespace. */
const BELIEVE_REFUSAL_MS = 10_000;
/** A full disk has to gain this much room, so that the few pages that a vacuum frees do not count as its end. */
const PAGES_TO_RECOVER = 128;
/** Autovacuum keeps the probe's table far below this, unless it is off or behind. */
const VACUUM_AT_BYTES = 4 * 2 ** 20;

export interface WriteCheck {
  /** Null if the database takes writes. */
  cause: UnwritableCause | null;
  /** The same in every process, from before an outage until after it. */
  outageId: string;
}

export interface Hints {
  /** A write of this process has just met a full disk. */
  refused?: boolean;
  /** Its last check found the disk full, and may not have been able to record that. */
  wasFull?: boolean;
}

interface Reading {
  standby: boolean;
  sessionReadOnly: boolean;
  newSessionsReadOnly: boolean;
  outageId: string;
  diskFull: boolean;
  due: boolean;
}

async function read(sql: Sql): Promise<Reading> {
  // `alter database` and `alter role` leave open sessions as they are, so this one's setting is not the whole answer.
  const [reading] = await sql<[Reading]>`
    select pg_is_in_recovery() as standby, current_setting('transaction_read_only')::boolean as "sessionReadOnly",
      coalesce((
        select split_part(setting, '=', 2)::boolean
          and (select source <> 'client' from pg_settings where name = 'default_transaction_read_only')
        from pg_db_role_setting, unnest(setconfig) as setting
        where starts_with(setting, 'default_transaction_read_only=')
          and setdatabase in (0, (select oid from pg_database where datname = current_database()))
          and setrole in (0, (select oid from pg_roles where rolname = session_user))
        order by setrole desc, setdatabase desc limit 1), false) as "newSessionsReadOnly",
      coalesce(outage_id::text, '') as "outageId", coalesce(disk_full, false) as "diskFull",
      coalesce(next_at not between now() and clock_timestamp() + ${BELIEVE_REFUSAL_MS}::int * interval '1 ms', true) as due
    from (select) as always left join signalbox.write_check on true`;
  return reading;
}

async function record(sql: Sql, diskFull: boolean, nextInMs: number): Promise<void> {
  await sql`
    insert into signalbox.write_check (disk_full, next_at) values (${diskFull}, now() + ${nextInMs}::int * interval '1 ms')
    on conflict (single) do update set disk_full = excluded.disk_full, next_at = excluded.next_at`;
}

async function hasRoom(sql: Sql, pages: number): Promise<boolean> {
  try {
    const [{ bytes }] = await sql<[{ bytes: number }]>`
      select signalbox.probe_disk(${pages}::int), pg_relation_size('signalbox.write_probe')::float8 as bytes`;
    if (bytes > VACUUM_AT_BYTES) await sql`vacuum (skip_locked) signalbox.write_probe`.simple();
    return true;
  } catch (error) {
    if (unwritableCause(error) === "disk-full") return false;
    throw error;
  }
}

async function isFull(sql: Sql, reading: Reading, { refused, wasFull }: Hints): Promise<boolean> {
  if (refused) {
    await record(sql, true, BELIEVE_REFUSAL_MS);
    return true;
  }
  const unrecorded = wasFull && !reading.diskFull;
  // A read-only session tries too: the refusal is what has the pool replace it, in case the setting has been lifted.
  if (!reading.due && !unrecorded && !reading.sessionReadOnly) return reading.diskFull;
  const full = !(await hasRoom(sql, reading.diskFull ? PAGES_TO_RECOVER : 1));
  await record(sql, full, PROBE_EVERY_MS);
  return full;
}

/** Whether the database takes writes. Processes share the probing of its disk, so most calls cost one read. */
export async function checkWrites(sql: Sql, hints: Hints = {}): Promise<WriteCheck> {
  const reading = await read(sql);
  const { standby, newSessionsReadOnly, outageId } = reading;
  if (newSessionsReadOnly && !standby) return { cause: "set-read-only", outageId };
  try {
    return { cause: (await isFull(sql, reading, hints)) ? "disk-full" : null, outageId };
  } catch (error) {
    const cause = unwritableCause(error);
    if (!cause) throw error;
    return { cause: cause === "disk-full" ? cause : standby ? "standby" : "set-read-only", outageId };
  }
}

/** Gives the next outage an id of its own, unless another process has. */
export async function retireOutageId(sql: Sql, outageId: string): Promise<void> {
  await sql`update signalbox.write_check set outage_id = gen_random_uuid() where outage_id::text = ${outageId}`;
}
