import { runbook as calendars } from "./calendars/detectors/model";
import { runbook as events } from "./events/detectors/model";
import { runbook as expectations } from "./expectations/detectors/model";
import { runbook as jobs } from "./jobs/detectors/model";
import { runbook as nodes } from "./nodes/detectors/model";
import { runbook as queues } from "./queues/detectors/model";
import { runbook as rules } from "./rules/detectors/model";
import { runbook as steps } from "./steps/detectors/model";
import { runbook as subscriptions } from "./subscriptions/detectors/model";
import { runbook as syncRules } from "./sync-rules/detectors/model";
import { runbook as trends } from "./trends/detectors/model";

/** Every kind of finding. This list is apart from index.ts, since the browser and the config's schema need it. */
export const runbookEntries = {
  ...calendars,
  ...events,
  ...expectations,
  ...jobs,
  ...nodes,
  ...queues,
  ...rules,
  ...steps,
  ...subscriptions,
  ...syncRules,
  ...trends,
};
