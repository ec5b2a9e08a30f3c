import type { Queryable } from "../../../db/connection";
import type { expectation } from "../../../db/schema/expectations";
import { readLastCompletions } from "../../engine/store";
import { withoutPasswords } from "../../model/masking/mask-url";
import { dueAt, goodUntil, isOverdue } from "./due";
import type { CheckIn, Expectation } from "./model/api";

/** `now` is the database's time when it was read. */
export type StoredExpectation = Omit<typeof expectation.$inferSelect, "declared"> & { now: Date };
export type ExpectationKey = Pick<StoredExpectation, "kind" | "name">;

/** SQL for whether a row of `expectation` holds. One that has left the config stays, in case it comes back. */
export const IN_FORCE = "(declared or signalbox.is_on_live_node(kind, name))";

/** Those in force, by name. */
export function readExpectations(
  sql: Queryable,
  kind?: ExpectationKey["kind"],
): Promise<StoredExpectation[]> {
  return sql<StoredExpectation[]>`
    select kind, name, expect, counts_from as "countsFrom", met_at as "metAt", searched_to as "searchedTo",
      reported_at as "reportedAt", reported_by as "reportedBy", status, message, now()
    from signalbox.expectation where ${sql.unsafe(IN_FORCE)} ${kind ? sql`and kind = ${kind}` : sql``} order by name`;
}

/** The same, with each task's `metAt` brought up to date from its history. */
export async function withLastCompletions(
  sql: Queryable,
  stored: readonly StoredExpectation[],
): Promise<StoredExpectation[]> {
  const tasks = stored.flatMap(({ kind, name, metAt, searchedTo }) =>
    kind === "task" ? { task: name, after: searchedTo ?? metAt } : [],
  );
  const completions = await readLastCompletions(sql, tasks);
  return stored.map((each) => {
    const at = each.kind === "task" ? completions.get(each.name) : undefined;
    return at && at.getTime() > (each.metAt?.getTime() ?? 0) ? { ...each, metAt: at } : each;
  });
}

/** A failure from before a skip is no longer reported. */
export function hasFailed({ status, reportedAt, countsFrom }: StoredExpectation): boolean {
  return status === "failed" && reportedAt !== null && reportedAt >= countsFrom;
}

function stateOf(stored: StoredExpectation): Expectation["state"] {
  const { expect, metAt, now } = stored;
  if (hasFailed(stored)) return "failed";
  if (isOverdue(stored, now.getTime())) return "overdue";
  return metAt && now.getTime() <= goodUntil(expect, metAt.getTime()) + expect.grace ? "met" : "pending";
}

export function toExpectation(stored: StoredExpectation): Expectation {
  const { expect, metAt } = stored;
  const due = dueAt(stored);
  return {
    ...("every" in expect
      ? { everyMs: expect.every, by: null, timezone: null }
      : { everyMs: null, by: expect.by, timezone: expect.timezone }),
    graceMs: expect.grace,
    state: stateOf(stored),
    lastAt: metAt?.toISOString() ?? null,
    dueAt: due === Infinity ? null : new Date(due).toISOString(),
  };
}

/** By task. */
export async function readTaskExpectations(sql: Queryable): Promise<Map<string, Expectation>> {
  const tasks = await withLastCompletions(sql, await readExpectations(sql, "task"));
  return new Map(tasks.map((stored) => [stored.name, toExpectation(stored)]));
}

export async function readCheckIns(sql: Queryable): Promise<CheckIn[]> {
  return (await readExpectations(sql, "check-in")).map((stored) => {
    const { name, status, reportedAt, reportedBy } = stored;
    // It is often the output of a tool that was given a connection string.
    const message = stored.message && withoutPasswords(stored.message);
    const report = status &&
      reportedAt && { status, message, at: reportedAt.toISOString(), by: reportedBy ?? "" };
    return { name, ...toExpectation(stored), report };
  });
}
