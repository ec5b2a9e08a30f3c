import type { JobError } from "../../../model/jobs/evidence";
import type { StepKind, StepState } from "./step";

/** A step as `signalbox/testing` lists it. */
export interface FakeStep {
  name: string;
  kind: StepKind;
  state: StepState | "undone";
  result: unknown;
  error: JobError | null;
  tries: number;
}
