import { blockedKey } from "./blocked-key";
import { failingTask } from "./failing-task";
import { storageGrowth } from "./storage-growth";
import { vacuumBlocked } from "./vacuum-blocked";

export const detectors = [blockedKey, failingTask, storageGrowth, vacuumBlocked];
