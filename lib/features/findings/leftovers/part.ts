import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Count } from "../../../model/api/common";
import type { BulkTargetName } from "../../../server/bulk/model/api";
import type { Subject } from "../model/api";
import type { Held, LeftGroup } from "../model/leftovers";
import type { Suffered, WholeReach } from "../model/reach";
import type { RemedyStep } from "../model/remedy";

/** A finding, as the search for what it harmed is given it. */
export interface Incident {
  reach: WholeReach;
  /** The names in `reach.subjects`. Both are empty if it names its jobs. */
  tasks: string[];
  rules: string[];
  since: Date;
  until: Date;
  /** Those that its remedies killed by id. */
  killed: string[];
  /** A condition: one of its remedies was running at this time and, if `by` is given, was applied by them. */
  byRemedy(at: Fragment, by?: Fragment): Fragment;
}

export interface Harmed extends Pick<Suffered, "subject" | "fate"> {
  id: string;
  /** When it ended, to the microsecond. Null while it has not. */
  at: string | null;
}

/** A kind of row that an incident can leave undone. They are rerun by the bulk target of the same name. */
export interface LeftoverPart<Cursor = unknown> {
  target: BulkTargetName;
  /** About `limit` of those that the incident harmed, and where to go on from if there may be more. */
  find(
    sql: Queryable,
    incident: Incident,
    limit: number,
    cursor?: Cursor,
  ): Promise<{ found: Harmed[]; cursor?: Cursor }>;
  /**
   * A query of what has become of the rows of `signalbox.leftover` in the CTE `given`: `finding_id`, `id`, `at`, `name`,
   * and a `state` that is null while it is under way. A rerun stands for its job, and what needs no one is left out.
   */
  follow(sql: Queryable): Fragment;
  /** Has no finding count these again. */
  dismiss(tx: Queryable, ids: readonly string[]): Promise<unknown>;
  /** The console's list of a group. */
  href(group: Pick<LeftGroup, "name" | "state">, since: Date): string;
}

/** A pause or a hold that stands now. */
export interface Hold extends Pick<Held, "type" | "name" | "by" | "href"> {
  at: Date;
  /** The tasks and rules whose jobs it keeps waiting. */
  over: Subject[];
  count(): Promise<Count>;
  release: RemedyStep;
}

declare module "../../../runtime/feature" {
  interface FeatureParts {
    leftovers: LeftoverPart;
    holds(sql: Queryable): Promise<Hold[]>;
  }
}
