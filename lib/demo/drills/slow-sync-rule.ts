import { readRuleImpact } from "../../features/rules";
import type { Drill } from "./drill";
import { reactivateRule } from "./prepare";

const RULE = "Check licence";
/** Sixteen for the semaphores, and four to queue. */
const BRANCHES = Array.from({ length: 20 }, (_, n) => `branch-${String(n + 1).padStart(2, "0")}`);

export const slowSyncRule: Drill = {
  name: "slow-sync-rule",
  title: "Slow sync rule",
  summary: `The sync rule “${RULE}” sleeps for 1,000 s, and 20 branches each report an incident.`,
  watch: "They take all 16 semaphores, and every other caller queues. Async jobs and the console go on.",
  cure: "Deactivate the rule from its finding: 16 writes roll back, and the queued ones go through.",
  view: { label: "Transactions", path: "/transactions" },
  async start(context): Promise<void> {
    await reactivateRule(context, RULE);
    for (const branch of BRANCHES) {
      const incident = { title: "No design licence is free", category: "licence", priority: 3 };
      context.portal.openIncident(branch, { ...incident, caller: `${branch}@desk.example` }, RULE);
    }
  },
  async status({ sql, portal }): Promise<string | null> {
    const callers = portal.waiting(BRANCHES);
    if (callers === 0) return null;
    const { running } = await readRuleImpact(sql, RULE);
    return `${running} running, ${Math.max(0, callers - running)} queued`;
  },
};
