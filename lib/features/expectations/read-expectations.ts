import type { Queryable } from "../../../db/connection";
import type { expectation } from "../../../db/schema/expectations";
import { readLastCompletions, type LastCompletion } from "../../engine/store";
import { withoutPasswords } from "../../model/masking/mask-url";
import { dueAt, goodUntil, isOverdue } from "./due";
import type { CheckIn, Expectation } from "./model/api";

export interface StoredExpectation extends Omit<
  typeof expectation.$inferSelect,
  "declared" | "applicationId"
> {
  /** The database's time when it was read. */
  now: Date;
  /** Set if the read of its history stopped short, so that `metAt` may be too early. */
  unreadBefore?: LastCompletion["unreadBefore"];
  /** For such a one: `metAt` is right as of this time. */
  knownTo?: number;
}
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

export function withCompletion(
  stored: StoredExpectation,
  found: LastCompletion | undefined,
): StoredExpectation {
  const { at, unreadBefore } = found ?? {};
  const metAt = at && at.getTime() > (stored.metAt?.getTime() ?? 0) ? at : stored.metAt;
  return { ...stored, metAt, unreadBefore };
}

/** Those given, with each task's `metAt` brought up to date from its history. */
export async function withLastCompletions(
  sql: Queryable,
  stored: readonly StoredExpectation[],
): Promise<StoredExpectation[]> {
  const tasks = stored.flatMap(({ kind, name, metAt, searchedTo }) =>
    kind === "task" ? { task: name, after: searchedTo ?? metAt } : [],
  );
  const completions = await readLastCompletions(sql, tasks);
  return stored.map((each) =>
    each.kind === "task" ? withCompletion(each, completions.get(each.name)) : each,
  );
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
