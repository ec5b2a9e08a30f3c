import { failingTask } from "./failing-task";
import { storageGrowth } from "./storage-growth";
import { stuckJob } from "./stuck-job";
import { vacuumBlocked } from "./vacuum-blocked";

export const detectors = [failingTask, storageGrowth, stuckJob, vacuumBlocked];
