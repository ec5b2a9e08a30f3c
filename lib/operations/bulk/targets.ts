import type { BulkTargetName } from "../../model/api/bulk";
import type { BulkTarget } from "./target";

export const bulkTargets: Partial<Record<BulkTargetName, BulkTarget>> = {};
