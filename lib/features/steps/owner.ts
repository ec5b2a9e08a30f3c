import type { Ownership } from "../../engine/store";
import { UNDO_TASK } from "./model/step";

export const stepOwners: Ownership[] = [
  // A job with a parent may be a step's child.
  { feature: "steps", marks: { hasSteps: true, parentId: true }, hooks: () => import("./job-hooks") },
  { feature: "steps", marks: { task: UNDO_TASK }, noRerun: true, hooks: () => import("./undo/job-hooks") },
];
