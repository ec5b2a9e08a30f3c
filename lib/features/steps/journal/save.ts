import type { Queryable } from "../../../../db/connection";
import type { StepRecord, StepTry } from "../model/journal";
import { holdClaims, readRecords, stepId, type Held } from "./records";

export type HeldTry = Held & StepTry;

/** `lost`: the claim has changed. A record: the step that stands in its place. */
export type Saved = "stored" | "lost" | StepRecord;

export async function saveTries(sql: Queryable, tries: readonly HeldTry[]): Promise<Saved[]> {
  // One statement cannot write a row twice, and a try's end says all that its start does.
  const latest = [...new Map(tries.map((each) => [stepId(each), each])).values()];
  latest.sort((a, b) => Number(a.jobId) - Number(b.jobId));
  const rows = await sql<{ jobId: string; name: string }[]>`
    select job_id as "jobId", name from signalbox.save_steps(${JSON.stringify(latest)}::text::json)`;
  const stored = new Set(rows.map(stepId));
  const refused = tries.filter((each) => each.state !== "running" && !stored.has(stepId(each)));
  if (refused.length === 0) return tries.map(() => "stored");

  const held = new Set(
    (await sql<{ job_id: string }[]>`${holdClaims(sql, refused)}`).map((row) => row.job_id),
  );
  const standing = new Map((await readRecords(sql, refused)).map((record) => [stepId(record), record]));
  return tries.map((each) =>
    stored.has(stepId(each)) ? "stored" : (held.has(each.jobId) && standing.get(stepId(each))) || "lost",
  );
}
