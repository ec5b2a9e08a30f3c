import type postgres from "postgres";
import type { Sql } from "../../../../db/connection";
import type { Effect } from "../../../model/text/effects";
import type { Feature } from "../../../runtime/feature";
import { readIdSet, sizeOf, type IdSet } from "../../../server/plans/id-set";
import { confirmedRows, type Intent, type Rows } from "../../../server/plans/plan";
import type { Audit } from "../../../server/route";
import type { RemedyStep, StepFields } from "../model/remedy";

export interface RemedyCall {
  sql: Sql;
  features: readonly Feature[];
  /** For the audit log: a user, or a guard. */
  actor: string;
}

export interface StepCall extends RemedyCall {
  audit: Audit;
  /** The plan of the preview, if there was one, and the step's key in it. */
  plan: string | undefined;
  intent: Intent;
}

export interface StepPlan {
  rows: Rows;
  effects: Effect[];
  /** The step changes something even if it has no row to act on. */
  actsWithoutRows?: boolean;
  /** Sentences to follow the count, such as on what it skips. */
  note?: string;
}

export interface StepResult {
  /** In the past tense: "killed 8 jobs". */
  did: string;
  bulkId?: string;
  /** The jobs that it killed by id, which count among the finding's leftovers. */
  killed?: string[];
}

export interface StepHandler<Step> {
  /** What must not change between the preview and the run, such as the limit to set. By default, all but `ids`. */
  intent?(step: Step): Intent;
  /** The rows that it would touch now. A step that acts on a setting, a node or a session has none. */
  plan?(call: RemedyCall, step: Step): Promise<StepPlan>;
  /** Leaves the row in the audit log that the same action leaves when it is taken by its own route. */
  run(call: StepCall, step: Step): Promise<StepResult>;
}

export type StepHandlers = { [Name in keyof StepFields]?: StepHandler<RemedyStep<Name>> };

declare module "../../../runtime/feature" {
  interface FeatureParts {
    remedySteps: StepHandlers;
  }
}

/** The plan of a step that acts on the ids which one query selects. */
export async function planIds(
  sql: Sql,
  ids: postgres.Fragment,
  verb: Effect[0],
  noun: string,
): Promise<StepPlan> {
  const rows = await readIdSet(sql, ids);
  return { rows: { rows }, effects: [[verb, sizeOf(rows), noun]] };
}

/** The ids that `planIds` gave the preview, if there was one. */
export function plannedIds({ plan, intent }: StepCall): IdSet | undefined {
  return confirmedRows(plan, intent, ["rows"])?.rows;
}
