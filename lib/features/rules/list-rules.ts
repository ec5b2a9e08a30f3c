import { eq, gt, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import type { Page } from "../../model/api/common";
import { nameSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../../server/paging";
import type { RuleView } from "./model/api";
import { checkStoredRules, isRemovable } from "./rule-problems";
import { readRuleStats } from "./rule-stats";
import { noSuchRule } from "./stored-rule";

const WAITING_CAP = 10_000;

interface JobCounts {
  name: string;
  running: number;
  waiting: number;
}

async function countJobs(sql: Queryable, names: readonly string[]): Promise<Map<string, JobCounts>> {
  const rows = await sql<JobCounts[]>`
    with running as materialized (select rule from signalbox.job where node_id is not null and state = 'running')
    select r.name, (select count(*)::int from running where rule = r.name) as running,
      (select count(*)::int from (
         select from signalbox.job where rule = r.name and state <> 'running' limit ${WAITING_CAP + 1}::integer
       ) capped) as waiting
    from unnest(${names}::text[]) as r (name)`;
  return new Map(rows.map((row) => [row.name, row]));
}

async function readRules(sql: Queryable, where: SQL | undefined, limit: number): Promise<RuleView[]> {
  const stored = await orm(sql).select().from(rule).where(where).orderBy(rule.name).limit(limit);
  const names = stored.map(({ name }) => name);
  const [counts, allStats] = await indexedRead(sql, (tx) =>
    Promise.all([countJobs(tx, names), readRuleStats(tx, names)]),
  );
  const checks = await checkStoredRules(sql, names);

  return stored.flatMap(({ name, definition, state, changedBy, changedAt }) => {
    const [jobs, stats, check] = [counts.get(name), allStats.get(name), checks.get(name)];
    if (!jobs || !stats || !check) return [];
    const { health, problems } = check;
    return {
      ...definition,
      condition: definition.condition ?? null,
      columns: definition.columns ?? null,
      select: definition.select ?? null,
      firesOnReplicated: health.installed && health.firesOnReplicated,
      state,
      active: state === "active",
      stateChange: changedBy && changedAt ? { by: changedBy, at: changedAt.toISOString() } : null,
      running: jobs.running,
      waiting: { count: Math.min(jobs.waiting, WAITING_CAP), capped: jobs.waiting > WAITING_CAP },
      stats,
      problems,
      removable: isRemovable(problems),
    };
  });
}

export async function listRules(
  sql: Queryable,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<Page<RuleView>> {
  const after = decodeCursor(nameSchema, cursor);
  const rules = await readRules(sql, after === undefined ? undefined : gt(rule.name, after), limit + 1);
  return toPage(
    rules,
    limit,
    ({ name }) => name,
    (view) => view,
  );
}

export async function getRule(sql: Queryable, name: string): Promise<RuleView> {
  const [view] = await readRules(sql, eq(rule.name, name), 1);
  if (!view) throw await noSuchRule(sql, name);
  return view;
}
