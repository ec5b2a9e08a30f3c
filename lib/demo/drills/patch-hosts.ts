import { enqueueJobs } from "../../jobs/enqueue";
import type { Drill, DrillContext } from "./drill";

function patchDrill(
  handOff: boolean,
  words: Pick<Drill, "name" | "title" | "summary" | "watch" | "cure" | "view">,
): Drill {
  const path = `/hosts/${words.name}`;
  return {
    ...words,
    async start({ sql, web }): Promise<void> {
      await enqueueJobs(sql, [{ task: "patch-hosts", payload: { url: web.url + path, handOff } }]);
      web.broken.add(path);
    },
    async status({ sql, web }: DrillContext): Promise<string | null> {
      const [live] = await sql<{ ended: number; total: number }[]>`
        select coalesce(f.completed + f.failed, 0) as ended, coalesce(f.total, 1000) as total
        from signalbox.job j left join signalbox.fan_out f on f.id = j.parked_on
        where j.task = 'patch-hosts' and j.payload ->> 'handOff' = ${String(handOff)}`;
      if (live) return `${live.ended.toLocaleString("en")} of ${live.total.toLocaleString("en")} hosts done`;
      return web.broken.has(path) ? "10 disks are full" : null;
    },
    mend: { label: "Free the disks", run: ({ web }) => void web.broken.delete(path) },
  };
}

export const patchHostsBlocking = patchDrill(false, {
  name: "patch-hosts",
  title: "Patch 1,000 hosts",
  summary: "Each host takes 2 s to answer, and its work item holds a worker meanwhile. Ten have full disks.",
  watch:
    "All 8 workers only wait, for four minutes in all. Cheap stages queue with them until the lightweight pool is resized.",
  view: { label: "the job", path: "/triggers?state=parked" },
  cure: "Cancel the job and free the disks. Then try it handed off.",
});

export const patchHostsHandedOff = patchDrill(true, {
  name: "patch-hosts-handed-off",
  title: "Patch 1,000 hosts, handed off",
  summary: "The same, but each item hands its wait to the async pool and frees its worker.",
  watch: "One process holds 500 waits, and the job ends in seconds, with ten failed targets.",
  view: { label: "History", path: "/history?task=patch-hosts" },
  cure: "Free the disks here, then press “Rerun failed targets” on the job. The ten resume at stage 2.",
});
