import { slowRule, stuckRule } from "./async-rules";
import { brokenEndpoint } from "./broken-endpoint";
import type { Drill } from "./drill";
import { fallingBehind } from "./falling-behind";
import { lostSchedule } from "./lost-schedule";
import { memoryLeak } from "./memory-leak";
import { mondayMorning } from "./monday-morning";
import { failedShipping, failedUndo } from "./orders";
import { patchHostsBlocking, patchHostsHandedOff } from "./patch-hosts";
import { poisonMessage } from "./poison-message";
import { slowHost } from "./slow-host";
import { slowSyncRule } from "./slow-sync-rule";
import { strandedPrefetch } from "./stranded-prefetch";
import { unsentMail } from "./unsent-mail";
import { whereIsMyEvent } from "./where-is-my-event";

export const DRILLS: Drill[] = [
  slowRule,
  stuckRule,
  slowSyncRule,
  patchHostsBlocking,
  patchHostsHandedOff,
  brokenEndpoint,
  mondayMorning,
  memoryLeak,
  slowHost,
  fallingBehind,
  strandedPrefetch,
  whereIsMyEvent,
  lostSchedule,
  poisonMessage,
  unsentMail,
  failedShipping,
  failedUndo,
];
