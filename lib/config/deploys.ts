import type { Queryable } from "../../db/connection";

export interface Deploy {
  at: Date;
  /** The config's `release`, or else its code version. */
  release: string;
  /** No other came before it. */
  first: boolean;
}

/** SQL for whether the node `n` runs what the deploy `d` brought. */
export const RUNS_DEPLOY = "(n.code_version = d.code_version and n.release is not distinct from d.release)";

/** The last deploy up to a moment, or up to now. */
export async function readLastDeploy(sql: Queryable, upTo?: Date): Promise<Deploy | undefined> {
  const [deploy] = await sql<Deploy[]>`
    select at, coalesce(release, code_version) as release, not exists (select from signalbox.deploy where id < d.id) as first
    from signalbox.deploy d where ${upTo ? sql`at <= ${upTo}::timestamptz` : sql`true`} order by id desc limit 1`;
  return deploy;
}
