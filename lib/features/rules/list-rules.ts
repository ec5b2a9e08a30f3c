import { eq, gt, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import type { Page, PageQuery } from "../../model/api/common";
import { nameSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../../server/paging";
import type { RuleView } from "./model/api";
import { checkStoredRules, isRemovable } from "./rule-problems";
import { readRuleFigures } from "./rule-stats";
import { noSuchRule } from "./stored-rule";

async function readRules(sql: Queryable, where: SQL | undefined, limit: number): Promise<RuleView[]> {
  const stored = await orm(sql).select().from(rule).where(where).orderBy(rule.name).limit(limit);
  const names = stored.map(({ name }) => name);
  const allFigures = await indexedRead(sql, (tx) => readRuleFigures(tx, names));
  const checks = await checkStoredRules(sql, names);

  return stored.flatMap(({ name, definition, state, changedBy, changedAt }) => {
    const [figures, check] = [allFigures.get(name), checks.get(name)];
    if (!figures || !check) return [];
    const { health, problems } = check;
    return {
      ...definition,
      condition: definition.condition ?? null,
      key: definition.key ?? null,
      debounce: definition.debounce ?? null,
      columns: definition.columns ?? null,
      select: definition.select ?? null,
      firesOnReplicated: health.installed && health.firesOnReplicated,
      state,
      active: state === "active",
      stateChange: changedBy && changedAt ? { by: changedBy, at: changedAt.toISOString() } : null,
      ...figures,
      problems,
      removable: isRemovable(problems),
    };
  });
}

export async function listRules(sql: Queryable, { limit, cursor }: PageQuery): Promise<Page<RuleView>> {
  const after = decodeCursor(nameSchema, cursor);
  const rules = await readRules(sql, after === undefined ? undefined : gt(rule.name, after), limit + 1);
  return toPage(rules, limit, ({ name }) => name);
}

export async function getRule(sql: Queryable, name: string): Promise<RuleView> {
  const [view] = await readRules(sql, eq(rule.name, name), 1);
  if (!view) throw await noSuchRule(sql, name);
  return view;
}
