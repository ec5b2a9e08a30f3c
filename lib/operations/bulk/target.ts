import type postgres from "postgres";
import type { z } from "zod";
import type { Queryable } from "../../../db/connection";
import type { BulkAction } from "../../model/api/bulk";

/** A kind of row that bulk actions work on. It is offered once it is listed in targets.ts. */
export interface BulkTarget<Filter = unknown, Options = unknown> {
  actions: readonly BulkAction[];
  filter: z.ZodType<Filter>;
  options: z.ZodType<Options>;
  /**
   * An unawaited query for all that matches, with the columns `id` (int8) and `fits` (whether the action
   * applies to the row now). Only rows that fit are acted on, in order of id.
   */
  matching(
    sql: Queryable,
    request: { action: BulkAction; filter: Filter; options: Options },
  ): postgres.Fragment;
  /**
   * Acts on a batch, and returns on how many rows it did. A row may have changed or gone since it matched,
   * and another console may be acting on it too. `startedAt` is when the rows matched.
   */
  apply(
    tx: postgres.TransactionSql,
    ids: string[],
    request: { id: string; action: BulkAction; options: Options; actor: string; startedAt: Date },
  ): Promise<number>;
}
