import type { Queryable } from "../../../db/connection";
import { enqueueJobs, readJobs, selectJobs, stopJobs, type JobQuery } from "../../engine/store";
import { formatCount } from "../../model/text/words";
import type { Drill } from "./drill";
import { refusePaused, resetControl } from "./prepare";

function patchDrill(handOff: boolean, words: Omit<Drill, "start" | "status" | "mend">): Drill {
  const path = `/hosts/${words.name}`;
  const rollouts = (sql: Queryable): JobQuery => ({
    state: "live",
    task: "patch-hosts",
    where: sql`payload ->> 'handOff' = ${String(handOff)}`,
  });
  return {
    ...words,
    async start(context): Promise<void> {
      const { sql, web } = context;
      await refusePaused(context, { task: ["patch-hosts", "patch-host"], queue: ["default"] });
      await resetControl(context, "task", "patch-host", "concurrency");
      await enqueueJobs(sql, [{ task: "patch-hosts", payload: { url: web.url + path, handOff } }]);
      web.broken.add(path);
    },
    async status({ sql, web }): Promise<string | null> {
      const [live] = await sql<{ ended: number; total: number }[]>`
        select coalesce(f.completed + f.failed, 0) as ended, coalesce(f.total, 1000) as total
        from (${selectJobs(sql, rollouts(sql))}) j left join signalbox.fan_out f on f.id = j.parked_on`;
      if (live) return `${formatCount(live.ended)} of ${formatCount(live.total)} hosts done`;
      return web.broken.has(path) ? "10 disks are full" : null;
    },
    mend: {
      label: handOff ? "Free the disks" : "End the rollout",
      async run({ sql, web, actor }): Promise<void> {
        web.broken.delete(path);
        if (handOff) return;
        const ids = (await readJobs(sql, rollouts(sql), ["id"])).map(({ id }) => id);
        await stopJobs(sql, ids, "cancel", actor);
      },
    },
  };
}

export const patchHostsBlocking = patchDrill(false, {
  name: "patch-hosts",
  title: "Patch 1,000 hosts",
  summary: "Each host takes 2 s to answer, and its work item holds a worker meanwhile. Ten have full disks.",
  watch:
    "All 8 workers only wait, for four minutes in all. Cheap stages queue with them until the lightweight pool is resized.",
  view: { label: "the job", path: "/triggers?state=parked" },
  cure: "Limit the task from its finding, so that other jobs get workers. Then end the rollout, and try it handed off.",
});

export const patchHostsHandedOff = patchDrill(true, {
  name: "patch-hosts-handed-off",
  title: "Patch 1,000 hosts, handed off",
  summary: "The same, but each item hands its wait to the async pool and frees its worker.",
  watch: "One process holds 500 waits, and the job ends in seconds, with ten failed targets.",
  view: { label: "History", path: "/history?task=patch-hosts" },
  cure: "No worker is held, so no finding opens. Free the disks, then open the job and press “Rerun failed targets”.",
});
