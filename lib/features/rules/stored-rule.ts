import { eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/text/suggest";

export type StoredRule = typeof rule.$inferSelect;

export async function readRuleNames(sql: Queryable): Promise<string[]> {
  return (await orm(sql).select({ name: rule.name }).from(rule).orderBy(rule.name)).map(({ name }) => name);
}

export async function noSuchRule(sql: Queryable, name: string): Promise<SignalboxError> {
  const hint = didYouMean(name, await readRuleNames(sql));
  return new SignalboxError("not_found", `There is no rule named "${name}".${hint}`);
}

export async function readRule(sql: Queryable, name: string, { lock = false } = {}): Promise<StoredRule> {
  const query = orm(sql).select().from(rule).where(eq(rule.name, name));
  const [stored] = await (lock ? query.for("update") : query);
  if (!stored) throw await noSuchRule(sql, name);
  return stored;
}

/** Actions on one rule run one at a time, by a lock on its row. Triggers only read the row, so no writer waits for this. */
export const lockRule = (tx: Queryable, name: string): Promise<StoredRule> =>
  readRule(tx, name, { lock: true });
