import { brokenEndpoint } from "./broken-endpoint";
import type { Drill } from "./drill";
import { mondayMorning } from "./monday-morning";
import { patchHostsBlocking, patchHostsHandedOff } from "./patch-hosts";
import { slowRule } from "./slow-rule";
import { slowSyncRule } from "./slow-sync-rule";
import { strandedPrefetch } from "./stranded-prefetch";
import { stuckRule } from "./stuck-rule";
import { whereIsMyEvent } from "./where-is-my-event";

export const DRILLS: Drill[] = [
  slowRule,
  stuckRule,
  slowSyncRule,
  patchHostsBlocking,
  patchHostsHandedOff,
  brokenEndpoint,
  mondayMorning,
  strandedPrefetch,
  whereIsMyEvent,
];
