import type { Queryable } from "../../../../db/connection";
import { consoleUrl } from "../../../model/api/url";
import { compact } from "../../../model/lists";
import { counted } from "../../../model/text/words";
import { statsIn, type Span } from "../../look-back";
import type { TaskSource } from "../model/task-report";

const MOST_OF_A_KIND = 20;

/** What enqueues a task. Only the attempts of rules are counted apart from the rest. */
export async function readSources(
  sql: Queryable,
  task: string,
  spans: readonly Span[],
): Promise<TaskSource[]> {
  const [counts, rules, schedules, [{ subscriptions }]] = await Promise.all([
    sql<{ rule: string; attempts: number }[]>`
      select rule, sum(completed + failed + killed)::float8 as attempts from ${statsIn(sql, spans, undefined)}
      where task = ${task} group by rule`,
    sql<{ name: string; table: string }[]>`
      select name, definition ->> 'table' as "table" from signalbox.rule
      where definition ->> 'task' = ${task} order by name limit ${MOST_OF_A_KIND}::int`,
    sql<{ id: string; name: string; cron: string; timezone: string }[]>`
      select id, name, cron, timezone from signalbox.subscription
      where declared and dropped_at is null and task = ${task} order by name limit ${MOST_OF_A_KIND}::int`,
    sql<[{ subscriptions: number }]>`
      select count(*)::int as subscriptions from signalbox.subscription where not declared and task = ${task}`,
  ]);
  const attemptsOf = (rule: string): number => counts.find((each) => each.rule === rule)?.attempts ?? 0;
  const isScheduled = schedules.length + subscriptions > 0;
  return compact<TaskSource>([
    ...rules.map(({ name, table }): TaskSource => ({
      kind: "rule",
      name,
      detail: table,
      attempts: attemptsOf(name),
      href: consoleUrl("/rules", { query: { q: name } }),
    })),
    ...schedules.map(({ id, name, cron, timezone }): TaskSource => ({
      kind: "schedule",
      name,
      detail: `${cron} (${timezone})`,
      attempts: null,
      href: consoleUrl("/subscriptions", { query: { ids: id } }),
    })),
    subscriptions > 0 && {
      kind: "subscriptions",
      name: "Subscriptions",
      detail: counted(subscriptions, "subscription"),
      attempts: null,
      href: consoleUrl("/subscriptions", { query: { task } }),
    },
    !isScheduled &&
      attemptsOf("") > 0 && {
        kind: "direct",
        name: "Applications, other tasks and operators",
        detail: null,
        attempts: attemptsOf(""),
        href: consoleUrl("/history", { query: { task } }),
      },
  ]);
}
