import type { Ownership } from "../../engine/store";
import { WRITE_TASK } from "../../model/sync";

// Only its caller can repeat a write.
export const writeOwner: Ownership = {
  feature: "sync-rules",
  marks: { task: WRITE_TASK },
  runsOnce: true,
  foreground: true,
  noRerun: true,
  hooks: () => import("./job-hooks"),
};
