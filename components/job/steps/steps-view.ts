import type { Job } from "@/lib/model/jobs/job";
import type { PlaceOf } from "./use-step-places";

/** What the waterfall, the graph and a step's detail share. */
export interface StepsView {
  job: Job;
  canRerun: boolean;
  placeOf: PlaceOf;
  /** The name of the step that is open. */
  open: string | null;
  toggle: (name: string) => void;
  /** Lists the steps of a loop, or with no pattern all of them. */
  list: (pattern: string | null) => void;
}
