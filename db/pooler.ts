import type { Sql } from "./connection";

/**
 * A pooler makes up the process id that it announces. Behind one, the next transaction may get a server connection
 * that has never seen our prepared statements, so none is used, unless the URL has a `prepare` of its own.
 */
async function mustNotPrepare(sql: Sql, url: string): Promise<boolean> {
  if (/[?&]prepare=/.test(url)) return false;
  const rows = await sql.unsafe<[{ pid: number }]>("select pg_backend_pid() as pid");
  return rows[0].pid !== rows.state.pid;
}

/** Fits `sql` to what it is connected to, and returns the URL for other pools to use. */
export async function fitToPooler(sql: Sql, url: string): Promise<string> {
  if (!(await mustNotPrepare(sql, url))) return url;
  sql.options.prepare = false;
  return `${url}${url.includes("?") ? "&" : "?"}prepare=false`;
}
