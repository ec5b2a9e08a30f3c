import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";

export interface KeyUse {
  claimed: number;
  /** The first in its order of enqueue. */
  firstId: string | null;
}

export type KeyUsage = (job: { task: string; concurrencyKey: string }) => KeyUse | undefined;

export async function readKeyUsage(
  sql: Queryable,
  jobs: readonly { task: string; concurrencyKey: string }[],
): Promise<KeyUsage> {
  const keyed = jobs.filter((job) => job.concurrencyKey);
  if (keyed.length === 0) return () => undefined;
  const rows = await byIndex(
    sql,
    sql<(KeyUse & { task: string; key: string })[]>`
    select k.task, k.key, u.claimed, u.first_id as "firstId"
    from (
      select distinct * from unnest(${keyed.map((job) => job.task)}::text[], ${keyed.map((job) => job.concurrencyKey)}::text[])
    ) as k (task, key), signalbox.key_usage(k.task, k.key) as u`,
  );
  const uses = new Map(rows.map((row) => [`${row.task}\0${row.key}`, row]));
  return ({ task, concurrencyKey }) => uses.get(`${task}\0${concurrencyKey}`);
}
