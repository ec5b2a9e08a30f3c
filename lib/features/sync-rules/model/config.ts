import type * as z from "zod";
import type { PoolSettings, TaskSettings } from "../../../model/config/settings";
import { FOREGROUND, WRITE_TASK } from "../../../model/sync";
import type { RuleDefinition } from "../../rules/model/config";

const WRITE_TIMEOUT_MS = 30 * 60_000;

export function hasSyncRules({ rules }: { rules: readonly RuleDefinition[] }): boolean {
  return rules.some((rule) => rule.when !== "async");
}

/** The built-in task of writes, if there is a sync rule. While a rule runs, its own task's timeout holds instead. */
function writeTask({ rules, tasks }: { rules: RuleDefinition[]; tasks: TaskSettings[] }): TaskSettings[] {
  if (!hasSyncRules({ rules })) return [];
  const timeouts = tasks
    .filter((task) => rules.some((rule) => rule.when !== "async" && rule.task === task.name))
    .map((task) => task.timeout);
  return [
    {
      name: WRITE_TASK,
      queue: FOREGROUND,
      priority: 0,
      retries: 0,
      timeout: Math.max(WRITE_TIMEOUT_MS, ...timeouts),
      backoff: { base: 1000, max: 1000, factor: 1 },
      concurrency: 1,
      concurrencyKey: "actor",
    },
  ];
}

export interface Placement {
  tasks: readonly { queue: string }[];
  queues: Record<string, { pool?: string }>;
  pools: Record<string, Partial<PoolSettings>>;
}

/** A semaphore is one worker with one transaction, and nothing else may take it. */
function checkForeground({ tasks, queues, pools }: Placement, context: z.RefinementCtx): void {
  const refuse = (path: PropertyKey[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  const kept = `"${FOREGROUND}" is kept for writes with sync rules`;
  tasks.forEach(({ queue }, index) => queue === FOREGROUND && refuse(["tasks", index, "queue"], kept));
  for (const [name, { pool }] of Object.entries(queues)) {
    if (pool !== undefined && (pool === FOREGROUND) !== (name === FOREGROUND))
      refuse(["queues", name, "pool"], kept);
  }
  const { jobsPerWorker = 1, burst = 0 } = pools[FOREGROUND] ?? {};
  if (jobsPerWorker > 1) refuse(["pools", FOREGROUND, "jobsPerWorker"], "a semaphore holds one write");
  if (burst > 0) refuse(["pools", FOREGROUND, "burst"], "semaphores have no burst workers: raise `workers`");
}

export const syncRulesConfig = {
  check: checkForeground,
  tasks: writeTask,
  pools: { [FOREGROUND]: { workers: 16 } },
  queues: { [FOREGROUND]: { pool: FOREGROUND, prefetch: "none" as const } },
};
