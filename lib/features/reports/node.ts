import type { ChoreContext, NodePart, RunningChore } from "../../engine/node/node-part";
import { startLoop } from "../../runtime/loop";
import { removeOldPreviews } from "./preview/ask-worker";
import { startGuard } from "./role/guard";
import { checkRole, type RoleStatus } from "./role/inspect-role";
import { storeRoleStatus } from "./role/status";
import { makeWayForTasks } from "./saved/make-way";

const CHECK_MS = 10_000;

function startRoleChores(context: ChoreContext): RunningChore {
  const { sql, log, config } = context;
  const settings = config.savedReports;
  if (!settings) return { stop: async () => {} };
  let last: RoleStatus | undefined;

  async function store(status: RoleStatus): Promise<void> {
    if (status.problem && status.problem !== last?.problem)
      log.warn(`Saved reports are off. ${status.problem}`);
    await storeRoleStatus(sql, status);
    last = status;
  }
  const guard = startGuard(context, settings, async (status) => {
    if (status.problem !== last?.problem) await store(status);
  });
  const checks = startLoop({
    name: "check the role of saved reports",
    intervalMs: CHECK_MS,
    log,
    async pass() {
      await store(await checkRole(settings));
      // For a report that was saved in the moment before a deploy's names were published.
      await makeWayForTasks(sql, []);
    },
  });
  return { stop: async () => void (await Promise.all([guard.stop(), checks.stop()])) };
}

export const node: NodePart = {
  publish: (sql, { tasks }) =>
    makeWayForTasks(
      sql,
      tasks.map(({ name }) => name),
    ),
  chores: [{ start: startRoleChores }],
  removeExpired: removeOldPreviews,
};
