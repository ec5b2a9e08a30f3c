import type { Queryable } from "../../../../db/connection";
import { applicationName, readWaitContext } from "../../../engine/store";
import type { Page } from "../../../model/api/common";
import { WRITE_TASK } from "../../../model/sync";
import { isOwnStatement, readActors } from "../../sync-rules";
import { toSummary, type JobRow } from "../job-row";
import { findJobs } from "../list-jobs";
import type { Transaction, TransactionQuery } from "../model/transactions";
import { readCurrentSql } from "./current-sql";

function applicationOf({ engine, rule, task }: JobRow): string {
  // One connection serves all of a write's rules.
  if (task === WRITE_TASK) return engine.backend ?? "";
  return engine.backend === null ? "" : applicationName(engine.backend, rule, engine.depth);
}

export async function listTransactions(sql: Queryable, query: TransactionQuery): Promise<Page<Transaction>> {
  const { items, nextCursor } = await findJobs(sql, { ...query, state: ["running"], order: "longest" });
  const [context, currentSql, actors] = await Promise.all([
    readWaitContext(sql, []),
    readCurrentSql(sql, items.map(applicationOf).filter(Boolean)),
    readActors(
      sql,
      items.map((row) => row.id),
    ),
  ]);
  return {
    items: items.map((row) => {
      const startedAt = row.startedAt ?? context.now;
      const durationMs = Math.max(0, context.now.getTime() - startedAt.getTime());
      const current = currentSql.get(applicationOf(row));
      // A sync rule that has sent no SQL would show the statement that found it to fire.
      const leftOver = current && current.state !== "active" && isOwnStatement(current.query);
      return {
        ...toSummary(row, context),
        sync: row.task === WRITE_TASK,
        actor: actors.get(row.id) ?? null,
        startedAt: startedAt.toISOString(),
        durationMs,
        stuck: durationMs > context.settings.engine.stuckAfter,
        sql: current && !leftOver ? current : null,
      };
    }),
    nextCursor,
  };
}
