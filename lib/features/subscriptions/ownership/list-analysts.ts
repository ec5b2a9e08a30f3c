import { count, eq } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { ownership, subscription } from "../../../../db/schema/subscriptions";
import { proxyKey } from "../../../server/access/analysts/analyst-key";
import { nameOfKey, readAnalysts } from "../../../server/access/analysts/analyst-names";
import type { Analyst } from "../model/hand-over";

/** Whoever has subscriptions. */
export function listOwners(sql: Queryable): Promise<{ key: string; name: string; subscriptions: number }[]> {
  return orm(sql)
    .select({ key: ownership.analyst, name: nameOfKey(ownership.analyst), subscriptions: count() })
    .from(ownership)
    .innerJoin(subscription, eq(subscription.id, ownership.subscriptionId))
    .groupBy(ownership.analyst);
}

/** Whoever has the role, or has subscriptions. */
export async function listAnalysts(sql: Queryable): Promise<Analyst[]> {
  const all = new Map(
    (await readAnalysts(sql)).map(({ key, name }) => [key, { name, subscriptions: 0, active: true }]),
  );
  for (const { key, name, subscriptions } of await listOwners(sql))
    all.set(key, { name, subscriptions, active: all.has(key) || key.startsWith(proxyKey("")) });
  return [...all.values()];
}
