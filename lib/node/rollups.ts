import { sql as fragment } from "drizzle-orm";
import type { Sql } from "../../db/connection";
import { orm } from "../../db/orm";
import { TASK_STAT_SECONDS, taskStat } from "../../db/schema/rollups";
import type { ClaimedJob } from "../jobs/claim";
import type { EndedAttempt } from "../jobs/outcome";
import { record } from "../model/histogram";
import type { RuleRun } from "./rule-runs";

type Row = Omit<typeof taskStat.$inferSelect, "nodeId">;

const BUCKET_MS = TASK_STAT_SECONDS * 1000;
const ROWS_PER_WRITE = 1000;

/** Counts attempts in memory. Rows are written whole, so a repeated write counts nothing twice. */
export class Rollups {
  private readonly rows = new Map<string, Row>();
  private changed = new Set<Row>();

  record(
    job: Pick<ClaimedJob, "queue" | "task" | "rule" | "runAt">,
    { outcome, startedAt, finishedAt }: Pick<EndedAttempt, "outcome" | "startedAt" | "finishedAt">,
  ): void {
    const at = finishedAt - (finishedAt % BUCKET_MS);
    const id = `${Math.round(at / BUCKET_MS)}\0${job.queue}\0${job.task}\0${job.rule ?? ""}`;
    let row = this.rows.get(id);
    if (!row) {
      const counts = { completed: 0, failed: 0, killed: 0, busyMs: 0, durations: {}, waits: {} };
      row = {
        at: new Date(Math.round(at)),
        queue: job.queue,
        task: job.task,
        rule: job.rule ?? "",
        ...counts,
      };
      this.rows.set(id, row);
    }
    if (outcome === "completed" || outcome === "continued") row.completed += 1;
    else if (outcome === "failed" || outcome === "timeout") row.failed += 1;
    else if (outcome === "killed") row.killed += 1;
    row.busyMs += finishedAt - startedAt;
    record(row.durations, finishedAt - startedAt);
    record(row.waits, startedAt - job.runAt);
    this.changed.add(row);
  }

  /** The turns of a write's sync rules are counted under no queue, since the write itself is under its own. */
  recordRules(runs: readonly RuleRun[], { outcome, finishedAt }: EndedAttempt, endedAt: number): void {
    for (const { rule, task, from, to } of runs) {
      const startedAt = finishedAt - ((to ?? endedAt) - from);
      this.record(
        { queue: "", task, rule, runAt: startedAt },
        { outcome: to === undefined ? outcome : "completed", startedAt, finishedAt },
      );
    }
  }

  async write(sql: Sql, nodeId: string, now: number): Promise<void> {
    const rows = [...this.changed];
    this.changed = new Set();
    try {
      for (let from = 0; from < rows.length; from += ROWS_PER_WRITE) {
        await upsert(
          sql,
          rows.slice(from, from + ROWS_PER_WRITE).map((row) => ({ ...row, nodeId })),
        );
      }
    } catch (error) {
      for (const row of rows) this.changed.add(row);
      throw error;
    }
    for (const [id, row] of this.rows) {
      if (now - row.at.getTime() > 6 * BUCKET_MS && !this.changed.has(row)) this.rows.delete(id);
    }
  }
}

async function upsert(sql: Sql, rows: (typeof taskStat.$inferInsert)[]): Promise<void> {
  const { at, nodeId, queue, task, rule } = taskStat;
  const columns = ["completed", "failed", "killed", "busyMs", "durations", "waits"] as const;
  const set = Object.fromEntries(
    columns.map((key) => [key, fragment`excluded.${fragment.identifier(taskStat[key].name)}`]),
  );
  await orm(sql)
    .insert(taskStat)
    .values(rows)
    .onConflictDoUpdate({ target: [at, nodeId, queue, task, rule], set });
}
