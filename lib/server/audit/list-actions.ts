import type { Queryable } from "../../../db/connection";

/** Every action that the log holds. It skips from one to the next through the index, so millions of enqueues are not read. */
export async function listActions(sql: Queryable): Promise<{ name: string }[]> {
  return sql<{ name: string }[]>`
    with recursive step (name) as (
      select min(action) from signalbox.audit
      union all
      select (select min(action) from signalbox.audit where action > name) from step where name is not null)
    select name from step where name is not null`;
}
