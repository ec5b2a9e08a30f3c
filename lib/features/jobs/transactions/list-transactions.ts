import type { Queryable } from "../../../../db/connection";
import { applicationName, readWaitContext } from "../../../engine/store";
import type { Page } from "../../../model/api/common";
import { toSummary, type JobRow } from "../job-row";
import { findJobs } from "../list-jobs";
import type { Transaction, TransactionQuery } from "../model/transactions";
import { readCurrentSql } from "./current-sql";

declare module "../../../runtime/feature" {
  interface FeatureParts {
    /** What Transactions shows of writes with sync rules. One feature at most has it. */
    syncWrites: SyncWrites;
  }
}

export interface SyncWrites {
  task: string;
  /** Whose writes these jobs are, by id. */
  readActors(sql: Queryable, ids: string[]): Promise<Map<string, string | null>>;
  /** Whether a statement is the write itself, and no rule's. */
  isOwnStatement(query: string): boolean;
}

export async function listTransactions(
  sql: Queryable,
  query: TransactionQuery,
  writes?: SyncWrites,
): Promise<Page<Transaction>> {
  // One connection serves all of a write's rules.
  const applicationOf = ({ backend, rule, depth, task }: JobRow): string =>
    backend === null || task === writes?.task ? (backend ?? "") : applicationName(backend, rule, depth);
  const { items, nextCursor } = await findJobs(sql, { ...query, state: ["running"], order: "longest" });
  const ids = items.map((row) => row.id);
  const [context, currentSql, actors] = await Promise.all([
    readWaitContext(sql, []),
    readCurrentSql(sql, items.map(applicationOf).filter(Boolean)),
    writes?.readActors(sql, ids),
  ]);
  return {
    items: items.map((row) => {
      const startedAt = row.startedAt ?? context.now;
      const durationMs = Math.max(0, context.now.getTime() - startedAt.getTime());
      const current = currentSql.get(applicationOf(row));
      // A sync rule that has sent no SQL would show the statement that found it to fire.
      const leftOver = current && current.state !== "active" && writes?.isOwnStatement(current.query);
      return {
        ...toSummary(row, context),
        sync: row.task === writes?.task,
        actor: actors?.get(row.id) ?? null,
        startedAt: startedAt.toISOString(),
        durationMs,
        stuck: durationMs > context.settings.engine.stuckAfter,
        sql: current && !leftOver ? current : null,
      };
    }),
    nextCursor,
  };
}
