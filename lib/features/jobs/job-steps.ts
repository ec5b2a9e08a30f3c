import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import type { RerunSteps } from "../../model/jobs/steps";
import { loadParts, type Feature } from "../../runtime/feature";
import type { RerunPreview } from "./model/jobs";

declare module "../../runtime/feature" {
  interface FeatureParts {
    jobSteps: JobSteps;
  }
}

/** What a rerun, a kill and a cancel need of the feature that keeps jobs' steps. */
export interface JobSteps {
  /** Nothing for a job without steps. It throws for a `fromStep` that the job lacks. */
  previewRerun(sql: Queryable, id: string, plan: RerunSteps): Promise<RerunPreview | undefined>;
  /** Holds for the reruns that the transaction goes on to add. */
  planReruns(tx: Queryable, plan: RerunSteps): Promise<void>;
  /** For locked jobs that are about to be stopped: who asks for their undo, if anyone does. */
  askUndo(tx: Queryable, ids: readonly string[], actor: string | null): Promise<void>;
  /** These three are conditions on the job with this id. */
  hasSteps: (sql: Queryable, id: Fragment) => Fragment;
  hasStep(sql: Queryable, id: Fragment, name: string): Fragment;
  hasOpenChildren(sql: Queryable, id: Fragment): Fragment;
}

export async function loadJobSteps(features: readonly Feature[]): Promise<JobSteps | undefined> {
  return (await loadParts(features, "jobSteps"))[0];
}
