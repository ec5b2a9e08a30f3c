import { eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/suggest";

export type StoredRule = typeof rule.$inferSelect;

export async function noSuchRule(sql: Queryable, name: string): Promise<SignalboxError> {
  const known = (await orm(sql).select({ name: rule.name }).from(rule)).map((row) => row.name);
  return new SignalboxError("not_found", `There is no rule named "${name}".${didYouMean(name, known)}`);
}

export async function readRule(sql: Queryable, name: string): Promise<StoredRule> {
  const [stored] = await orm(sql).select().from(rule).where(eq(rule.name, name));
  if (!stored) throw await noSuchRule(sql, name);
  return stored;
}

/** Actions on one rule take turns on its row. Triggers only read the row, so no writer waits for this. */
export async function lockRule(tx: Queryable, name: string): Promise<StoredRule> {
  const [stored] = await orm(tx).select().from(rule).where(eq(rule.name, name)).for("update");
  if (!stored) throw await noSuchRule(tx, name);
  return stored;
}
