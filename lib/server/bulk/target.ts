import type postgres from "postgres";
import type * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { loadParts, type Feature } from "../../runtime/feature";
import type { BulkAction, BulkTargetName } from "./model/api";

export interface Applied {
  /** On how many rows it acted. */
  done: number;
  /** Those of them whose fate a node decides. The action runs on until `follow` has none of them left. */
  asked?: string[];
  /** Running child jobs that it killed with them. */
  workItems?: number;
}

export interface Answers {
  unanswered: string[];
  /** How many the action did not fit after all, such as a job that finished before its kill. */
  skipped: number;
}

/** A kind of row that bulk actions work on. */
export interface BulkTarget<Filter = unknown, Options = unknown, Action extends BulkAction = BulkAction> {
  name: BulkTargetName;
  actions: readonly Action[];
  /** Analysts may act on it, since `matching` keeps to the rows that its handle reaches. */
  analysts?: true;
  filter: z.ZodType<Filter>;
  options: z.ZodType<Options>;
  /**
   * An unawaited query for all that matches, with the columns `id` (int8), `unfit` (why the action does not apply to
   * the row now, or null) and `parent` (it reaches child jobs too). Only rows that fit are acted on, in order of id.
   */
  matching(sql: Queryable, request: { action: Action; filter: Filter; options: Options }): postgres.Fragment;
  /** A condition on the row with this id. */
  hasSteps?: (sql: Queryable, id: postgres.Fragment) => postgres.Fragment;
  /**
   * Acts on a batch. A row may have changed or gone since it matched,
   * and another console may be acting on it too. `startedAt` is when the rows matched.
   */
  apply(
    tx: postgres.TransactionSql,
    ids: string[],
    request: { id: string; action: Action; options: Options; actor: string; startedAt: Date },
  ): Promise<Applied>;
  follow?(tx: postgres.TransactionSql, asked: string[], action: Action): Promise<Answers>;
}

declare module "../../runtime/feature" {
  interface FeatureParts {
    bulkTarget(features: readonly Feature[]): BulkTarget | Promise<BulkTarget>;
  }
}

export async function loadTargets(features: readonly Feature[]): Promise<BulkTarget[]> {
  return Promise.all((await loadParts(features, "bulkTarget")).map((make) => make(features)));
}
