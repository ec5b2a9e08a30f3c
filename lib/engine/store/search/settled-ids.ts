import type { Queryable } from "../../../../db/connection";

interface Mark {
  lastId: number;
  /** The transactions that had drawn ids by then, and were still open. */
  open: string[];
}

/**
 * Follows the id below which no job can appear any more. A transaction may commit long after it has drawn an id, and
 * until then it holds a lock on the sequence.
 */
export class SettledIds {
  private lastId = 0;
  private mark: Mark | undefined;

  async read(sql: Queryable): Promise<number> {
    const [{ lastId }] = await sql<[{ lastId: number }]>`
      select case when is_called then last_value else 0 end::float8 as "lastId" from signalbox.job_id_seq`;
    if (lastId === this.lastId) return lastId;
    // A transaction changes its name when it is prepared, and then has no process.
    const [{ open, prepared }] = await sql<[{ open: string[]; prepared: boolean }]>`
      select coalesce(array_agg(virtualtransaction), '{}') as open, coalesce(bool_or(pid is null), false) as prepared from pg_locks
      where relation = 'signalbox.job_id_seq'::regclass and mode = 'RowExclusiveLock'
        and database = (select oid from pg_database where datname = current_database())`;
    const { mark } = this;
    if (mark && (prepared || mark.open.some((each) => open.includes(each)))) return this.lastId;
    this.lastId = open.length === 0 ? lastId : (mark?.lastId ?? this.lastId);
    this.mark = open.length === 0 ? undefined : { lastId, open };
    return this.lastId;
  }
}
