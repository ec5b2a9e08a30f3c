import { queueStalled } from "./queue-stalled";
import { starvedPool } from "./starved-pool";
import { strandedPrefetch } from "./stranded-prefetch";

export const detectors = [queueStalled, starvedPool, strandedPrefetch];
