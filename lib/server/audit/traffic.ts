/** What an application may do all day, as against what an operator does. */
export const TRAFFIC_ACTIONS = [
  "job.enqueue",
  "job.callback",
  "record.write",
  "event.track",
  "check-in.report",
];
