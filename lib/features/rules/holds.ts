import { ne } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import { countJobs } from "../../engine/store";
import { cappedAt } from "../../model/api/common";
import { consoleUrl } from "../../model/api/url";
import { COUNT_CAP } from "../../server/status-parts";
import type { Hold } from "../findings";

/** The rules that are on hold, and those that are off and hold jobs all the same. */
export async function holds(sql: Queryable): Promise<Hold[]> {
  const columns = { name: rule.name, state: rule.state, by: rule.changedBy, at: rule.changedAt };
  const countHeld = (name: string, limit: number): Promise<number> =>
    indexedRead(sql, (tx) => countJobs(tx, { state: "live", rule: name, held: true, limit }));
  const found: Hold[] = [];
  for (const { name, state, by, at } of await orm(sql)
    .select(columns)
    .from(rule)
    .where(ne(rule.state, "active"))) {
    if (!at || (state !== "held" && (await countHeld(name, 1)) === 0)) continue;
    found.push({
      type: "rule",
      name,
      by: by ?? "",
      at,
      href: consoleUrl("/triggers", { query: { rule: name } }),
      over: [{ type: "rule", name }],
      count: async () => cappedAt(COUNT_CAP, await countHeld(name, COUNT_CAP + 1)),
      release: { do: "activate-rule", rule: name },
    });
  }
  return found;
}
