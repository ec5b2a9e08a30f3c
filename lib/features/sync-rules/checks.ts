import type { Checks } from "../../cli/toolkit/checks";
import { FOREGROUND } from "../../model/sync";
import { hasSyncRules } from "./model/config";

export const checks: Checks = {
  connections: (config) => (hasSyncRules(config) ? (config.pools[FOREGROUND]?.workers ?? 0) : 0),
};
