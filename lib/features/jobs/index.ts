import type { Feature } from "../../runtime/feature";

export const jobs = {
  name: "jobs",
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
} satisfies Feature;

export { jobsTarget } from "./bulk-target";
export { findJobs } from "./list-jobs";
