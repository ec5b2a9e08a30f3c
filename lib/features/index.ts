import { registerOwners } from "../engine/store";
import { alerts } from "./alerts";
import { calendars } from "./calendars";
import { events } from "./events";
import { expectations } from "./expectations";
import { fanOut } from "./fan-out";
import { findings } from "./findings";
import { hold } from "./hold";
import { httpTasks } from "./http-tasks";
import { jobs } from "./jobs";
import { lookBack } from "./look-back";
import { metrics } from "./metrics";
import { moving } from "./moving";
import { nodes } from "./nodes";
import { overview } from "./overview";
import { jobOwners } from "./owners";
import { queues } from "./queues";
import { reports } from "./reports";
import { rules } from "./rules";
import { steps } from "./steps";
import { subscriptions } from "./subscriptions";
import { syncRules } from "./sync-rules";
import { trends } from "./trends";

/** Every feature. Their parts are taken in this order. */
export const features = [
  overview,
  lookBack,
  findings,
  jobs,
  fanOut,
  steps,
  httpTasks,
  nodes,
  queues,
  trends,
  hold,
  metrics,
  rules,
  syncRules,
  // Before the subscriptions, since the config's schedules may name them.
  calendars,
  // Before the subscriptions, whose wrapper of a job sets the due time that this one's reads.
  reports,
  subscriptions,
  // After the rules, so that a config whose rule the database refuses changes no channel.
  alerts,
  expectations,
  events,
  moving,
] as const;

registerOwners(jobOwners);
