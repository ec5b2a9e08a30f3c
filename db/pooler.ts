import type { Sql } from "./connection";

// Behind a pooler, the next statement may get a server connection that has never seen our prepared statements, and
// the pooler may hand a connection on before it has answered a pipeline.
const THROUGH_POOLER = { prepare: false, max_pipeline: 1 };

export async function isPooled(sql: Sql): Promise<boolean> {
  const rows = await sql.unsafe<[{ pid: number }]>("select pg_backend_pid() as pid");
  // A pooler makes up the process id that it announces.
  return rows[0].pid !== rows.state.pid;
}

/**
 * Makes `sql` safe behind a pooler. The function that it returns finds out whether there is one, undoes this if not,
 * and gives the URL for other pools to use. What the URL itself sets stands.
 */
export function assumePooler(sql: Sql, url: string): () => Promise<string> {
  const { prepare, max_pipeline } = sql.options;
  Object.assign(sql.options, THROUGH_POOLER);
  return async () => {
    const unset = Object.entries(THROUGH_POOLER).filter(([key]) => !new RegExp(`[?&]${key}=`).test(url));
    const added = (await isPooled(sql)) ? unset : [];
    Object.assign(sql.options, { prepare, max_pipeline }, Object.fromEntries(added));
    return added.reduce((text, pair) => `${text}${text.includes("?") ? "&" : "?"}${pair.join("=")}`, url);
  };
}
