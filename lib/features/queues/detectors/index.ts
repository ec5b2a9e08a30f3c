import { queueStalled } from "./queue-stalled";
import { starvedPool } from "./starved-pool";
import { strandedPrefetch } from "./stranded-prefetch";
import { stuckJob } from "./stuck-job";

export const detectors = [queueStalled, starvedPool, strandedPrefetch, stuckJob];
