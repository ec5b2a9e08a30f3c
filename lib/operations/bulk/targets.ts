import type { BulkTargetName } from "../../model/api/bulk";
import { jobsTarget } from "../jobs/bulk-target";
import type { BulkTarget } from "./target";

export const bulkTargets: Partial<Record<BulkTargetName, BulkTarget>> = { jobs: jobsTarget };
