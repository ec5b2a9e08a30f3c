import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { QUICK_COUNT, readBacklog, selectJobs, summarise, type BacklogPart } from "../../engine/store";
import type { Count } from "../../model/api/common";
import { consoleUrl } from "../../model/api/url";
import type { Hold } from "../findings";

/** The paused tasks and queues. What they hold is their due jobs, and those that wait for a retry. */
export async function holds(sql: Queryable): Promise<Hold[]> {
  const { overrides, tasks } = await readCatalogue(sql);
  let backlog: Promise<BacklogPart[]> | undefined;
  async function count(kind: "task" | "queue", name: string): Promise<Count> {
    const lanes = await (backlog ??= readBacklog(sql, QUICK_COUNT));
    const { waiting, capped } = summarise(lanes.filter((lane) => lane[kind] === name));
    const soonest = selectJobs(sql, { state: "scheduled", held: false, limit: QUICK_COUNT });
    const [{ retries }] = await sql<[{ retries: number }]>`
      select count(*)::int as retries from (${soonest}) j where ${sql(kind)} = ${name} and failures > 0`;
    return { count: waiting + retries, capped };
  }
  return overrides.flatMap(({ kind, name, setting, value, changedBy, changedAt }): Hold[] => {
    if ((kind !== "task" && kind !== "queue") || setting !== "paused" || value !== true) return [];
    const names =
      kind === "task" ? [name] : [...tasks].flatMap(([task, { queue }]) => (queue === name ? task : []));
    return [
      {
        type: kind,
        name,
        by: changedBy,
        at: changedAt,
        href: consoleUrl("/triggers", { query: { [kind]: name } }),
        over: names.map((task) => ({ type: "task", name: task })),
        count: () => count(kind, name),
        release: { do: "change", kind, name, patch: { paused: false } },
      },
    ];
  });
}
