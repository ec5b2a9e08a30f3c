import type { Detector } from "./detector";
import { bufferLag } from "./detectors/buffer-lag";
import { failedDeliveries } from "./detectors/failed-deliveries";
import { failingTask } from "./detectors/failing-task";
import { missedDeliveries } from "./detectors/missed-deliveries";
import { ruleBroken } from "./detectors/rule-broken";
import { scheduleHerd } from "./detectors/schedule-herd";
import { storageGrowth } from "./detectors/storage-growth";
import { vacuumBlocked } from "./detectors/vacuum-blocked";

/** Causes come before their effects: a detector stays quiet about what an earlier one explains. */
export const detectors: Detector[] = [
  failedDeliveries,
  missedDeliveries,
  failingTask,
  ruleBroken,
  scheduleHerd,
  bufferLag,
  vacuumBlocked,
  storageGrowth,
];
