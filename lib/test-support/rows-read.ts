import { transaction, type Queryable, type Sql } from "../../db/connection";

async function readSoFar(tx: Queryable): Promise<number> {
  const [{ sum }] = await tx<[{ sum: number }]>`
    select sum(pg_stat_get_xact_tuples_returned(oid))::int from pg_class where relnamespace = 'signalbox'::regnamespace`;
  return sum;
}

/** What a read gives, and how many rows of tables and entries of indexes it took. */
export function countRowsRead<T>(
  sql: Sql,
  read: (tx: Queryable) => Promise<T>,
): Promise<{ reply: T; read: number }> {
  return transaction(sql, async (tx) => {
    const before = await readSoFar(tx);
    return { reply: await read(tx), read: (await readSoFar(tx)) - before };
  });
}
