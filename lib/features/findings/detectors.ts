import type { Detector } from "./detector";
import { bufferLag } from "./detectors/buffer-lag";
import { failedDeliveries } from "./detectors/failed-deliveries";
import { failingTask } from "./detectors/failing-task";
import { missedDeliveries } from "./detectors/missed-deliveries";
import { noNode } from "./detectors/no-node";
import { nodeLost } from "./detectors/node-lost";
import { queueStalled } from "./detectors/queue-stalled";
import { ruleBroken } from "./detectors/rule-broken";
import { scheduleDropped } from "./detectors/schedule-dropped";
import { scheduleHerd } from "./detectors/schedule-herd";
import { semaphoresExhausted } from "./detectors/semaphores-exhausted";
import { starvedPool } from "./detectors/starved-pool";
import { storageGrowth } from "./detectors/storage-growth";
import { strandedPrefetch } from "./detectors/stranded-prefetch";
import { stuckJob } from "./detectors/stuck-job";
import { vacuumBlocked } from "./detectors/vacuum-blocked";

/** Causes come before their effects: a detector stays quiet about what an earlier one explains. */
export const detectors: Detector[] = [
  nodeLost,
  noNode,
  semaphoresExhausted,
  starvedPool,
  stuckJob,
  strandedPrefetch,
  queueStalled,
  failedDeliveries,
  missedDeliveries,
  failingTask,
  ruleBroken,
  scheduleDropped,
  scheduleHerd,
  bufferLag,
  vacuumBlocked,
  storageGrowth,
];
