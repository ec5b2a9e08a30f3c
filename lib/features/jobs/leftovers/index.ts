import { consoleUrl } from "../../../model/api/url";
import type { LeftoverPart } from "../../findings";
import { findHarmedJobs, type JobCursor } from "./find-harmed";
import { followJobs } from "./follow-jobs";

export const leftovers: LeftoverPart<JobCursor> = {
  target: "jobs",
  find: findHarmedJobs,
  follow: followJobs,
  dismiss: (tx, ids) =>
    tx`insert into signalbox.dismissed_job (id) select unnest(${ids}::int8[]) on conflict do nothing`,
  href: ({ name, state }, from) =>
    consoleUrl("/history", { query: { task: name, state, rerun: false, from } }),
};
