import { transaction, type Queryable } from "../../../../db/connection";
import { isOutage } from "../../../../db/faults";
import { messageOf } from "../../../model/errors";
import type { StepRecord, StepTry } from "../model/journal";
import { heldIds, readRecords, stepId, type Held } from "./records";

export type HeldTry = Held & StepTry;

/** `lost`: the claim has changed. A record: the step that stands in its place. */
export type Saved = "stored" | "lost" | StepRecord;

export async function saveTries(sql: Queryable, tries: readonly HeldTry[]): Promise<Saved[]> {
  // One statement cannot write a row twice.
  const latest = [...new Map(tries.map((each) => [stepId(each), each])).values()];
  latest.sort((a, b) => Number(a.jobId) - Number(b.jobId));
  const rows = await sql<{ jobId: string; name: string }[]>`
    select job_id as "jobId", name from signalbox.save_steps(${JSON.stringify(latest)}::text::json)`;
  const stored = new Set(rows.map(stepId));
  const refused = tries.filter((each) => each.state !== "running" && !stored.has(stepId(each)));
  if (refused.length === 0) return tries.map(() => "stored");

  const held = new Set(await heldIds(sql, refused));
  const standing = new Map((await readRecords(sql, refused)).map((record) => [stepId(record), record]));
  return tries.map((each) =>
    stored.has(stepId(each)) ? "stored" : (held.has(each.jobId) && standing.get(stepId(each))) || "lost",
  );
}

/** It gives way at once to a `step.sql` whose commit is waiting, and so holds the step's row. That start is then not shown. */
export async function showStarts(sql: Queryable, starts: readonly HeldTry[]): Promise<undefined[]> {
  await transaction(sql, async (tx) => {
    await tx`select set_config('lock_timeout', '20ms', true)`;
    await saveTries(tx, starts);
  }).catch((error: unknown) => {
    throw isOutage(error) ? error : new Error(messageOf(error));
  });
  return [];
}
