import { jobsTarget } from "../../features/jobs";
import { deliveriesTarget } from "../../features/subscriptions";
import type { BulkTargetName } from "./model/api";
import type { BulkTarget } from "./target";

export const bulkTargets: Record<BulkTargetName, BulkTarget> = {
  jobs: jobsTarget,
  deliveries: deliveriesTarget,
};
