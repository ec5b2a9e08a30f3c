import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { groupBy } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import { counted } from "../../../model/text/words";
import { jobHref, type Detector, type Observation } from "../../findings";
import { liveNodes } from "../../nodes";
import { countIdle } from "../model/stranded";
import { runningJobs } from "./running/running-jobs";

export const strandedPrefetch: Detector = {
  kind: "stranded-prefetch",
  order: 60,
  async detect(pass) {
    const nodes = await pass.once(liveNodes);
    const running = await pass.once(runningJobs);
    const loaded = nodes
      .flatMap(({ status }) => status.workers)
      .flatMap(({ job: shown, prefetched }) => {
        const job = prefetched > 0 && running.find(({ id }) => id === shown?.id);
        return job ? { ...job, prefetched } : [];
      })
      .sort((a, b) => b.ranMs - a.ranMs);

    return groupBy(loaded, ({ queue }) => queue).map((workers): Observation | undefined => {
      const [{ id, queue, pool, ranMs }] = workers;
      const cause = `stranded:${queue}`;
      const prefetch = pass.settings.queues.get(queue)?.prefetch;
      const idle = sumOf(nodes, ({ state, status }) => (state === "running" ? countIdle(status, pool) : 0));
      // Once open it stays so while each worker goes on to its next slow job.
      const lasting = ranMs >= pass.thresholds.strandedAfter || pass.openAs(cause);
      if (typeof prefetch !== "number" || idle === 0 || !lasting) return;

      const stranded = sumOf(workers, ({ prefetched }) => prefetched);
      const href = consoleUrl("/workers", { query: { pool } });
      const behind = `${counted(stranded, "job")} behind ${counted(workers.length, "busy worker")}`;
      return {
        cause,
        severity: "warning",
        subject: { type: "queue", name: queue },
        summary: `Queue ${queue} has prefetch ${prefetch}, which has stranded ${behind} for ${workers.length > 1 ? "up to " : ""}${formatDuration(ranMs)}, while ${counted(idle, "worker")} ${idle === 1 ? "is" : "are"} idle.`,
        harm: { extent: [stranded, ranMs] },
        evidence: {
          facts: [
            { label: "Prefetch", value: prefetch, href: consoleUrl("/queues") },
            { label: "Stranded jobs", value: stranded },
            { label: "Workers that hold them", value: workers.length, href },
            { label: "Idle workers", value: idle, href },
            { label: "Longest job ahead", value: ranMs, format: "duration", href: jobHref(id) },
          ],
          links: [{ label: `The workers of pool ${pool}`, href }],
        },
        remedies: [
          {
            id: "set-prefetch",
            label: "Set prefetch to auto",
            preview: `Hand ${counted(stranded, "stranded job")} back, so that ${Math.min(idle, stranded)} can start at once. No running job is touched.`,
            steps: [{ do: "change", kind: "queue", name: queue, patch: { prefetch: "auto" } }],
          },
        ],
      };
    });
  },
};
