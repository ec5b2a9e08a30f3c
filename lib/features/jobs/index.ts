import type { Feature } from "../../runtime/feature";

export const jobs = {
  name: "jobs",
  routes: () => import("./routes"),
} satisfies Feature;

export { jobsTarget } from "./bulk-target";
export { findJobs } from "./list-jobs";
export { sentEventData, split, stringEnd, withoutWhitespace } from "./sent-payloads";
