import { enqueueJobs, readJobs, stopJobs } from "../../engine/store";
import { databaseTime } from "../../features/subscriptions";
import type { Drill } from "./drill";
import { refusePaused, resetControl } from "./prepare";

const TASK = "import-attachment";
/** The name of both the queue and its pool. */
const IMPORTS = "imports";
const JOBS = 12;
/** The jobs fall due once the node has had its second to take up the settings. */
const OBEY_MS = 1000;

export const strandedPrefetch: Drill = {
  name: "stranded-prefetch",
  title: "Stranded prefetch",
  summary: "12 imports of a minute each reach a queue with prefetch 5 and 10 workers.",
  watch:
    "3 run and 9 are stranded behind them, while 7 workers stay idle. They report progress, so none is called stuck.",
  cure: "Set prefetch to auto from its finding. At once 10 run and 2 wait.",
  view: { label: "Workers", path: `/workers?pool=${IMPORTS}` },
  async start(context): Promise<void> {
    const { sql } = context;
    await refusePaused(context, { task: [TASK], queue: [IMPORTS] });
    await resetControl(context, "queue", IMPORTS, "prefetch");
    const runAt = new Date((await databaseTime(sql)).getTime() + OBEY_MS);
    const files = Array.from({ length: JOBS }, (_, index) => `scan-${index + 1}.pdf`);
    const jobs = files.map((file) => ({ task: TASK, payload: { file }, runAt }));
    await enqueueJobs(sql, jobs);
  },
  async status({ sql }): Promise<string | null> {
    const jobs = await readJobs(sql, { state: "live", task: TASK }, ["state"]);
    const running = jobs.filter((job) => job.state === "running").length;
    const stranded = jobs.filter((job) => job.state === "prefetched").length;
    if (jobs.length === 0) return null;
    return `${running} running, ${stranded ? `${stranded} stranded` : `${jobs.length - running} waiting`}`;
  },
  mend: {
    label: "End the jobs",
    async run({ sql, actor }): Promise<void> {
      const ids = (await readJobs(sql, { state: "live", task: TASK }, ["id"])).map((job) => job.id);
      await stopJobs(sql, ids, "cancel", actor);
      await stopJobs(sql, ids, "kill", actor);
    },
  },
};
