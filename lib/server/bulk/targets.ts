import { jobsTarget } from "../../features/jobs/bulk-target";
import { deliveriesTarget } from "../../features/subscriptions/deliveries/bulk-target";
import type { BulkTargetName } from "./model/api";
import type { BulkTarget } from "./target";

export const bulkTargets: Record<BulkTargetName, BulkTarget> = {
  jobs: jobsTarget,
  deliveries: deliveriesTarget,
};
