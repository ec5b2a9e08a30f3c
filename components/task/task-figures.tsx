import { compareDurations } from "@/lib/features/trends/model/compare-runs";
import type { TaskReport } from "@/lib/features/trends/model/task-report";
import { formatDuration } from "@/lib/model/duration";
import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { formatShare, formatSmall } from "../look-back/format";
import { useRange } from "../look-back/use-range";
import { Duration, Figure, Figures, None } from "../ui";

/** Whether failures are well above what is usual for the task. */
export function failsMore(rate: number | null, before = 0): boolean {
  return rate !== null && rate > Math.max(2 * before, before + 0.02);
}

function Percentile({ task, rank }: { task: TaskReport; rank: "p50" | "p95" | "p99" }): ReactNode {
  const [ms, usual] = [task.duration[`${rank}Ms`], task.usual?.duration[`${rank}Ms`] ?? null];
  const change = compareDurations(ms, usual);
  const note =
    usual === null
      ? "No usual yet"
      : `Usually ${formatDuration(usual)}${change?.notable ? `: ${change.text}` : ""}`;
  return (
    <Figure label={`Duration ${rank}`} note={note} tone={change?.notable === "slower" ? "warn" : undefined}>
      <Duration ms={ms} />
    </Figure>
  );
}

export function TaskFigures({ task }: { task: TaskReport }): ReactNode {
  const { jobsUrl } = useRange();
  const { name, completed, failed, killed, failureRate, usual } = task;
  const attempts = completed + failed + killed;
  return (
    <Figures>
      <Figure
        label="Per minute"
        note={plural(attempts, "attempt")}
        href={attempts > 0 ? jobsUrl(task, { task: name }) : url("/history", { query: { task: name } })}
      >
        {formatSmall(task.perMinute)}
      </Figure>
      <Figure
        label="Failed"
        note={usual ? `Usually ${formatShare(usual.failureRate)}` : plural(failed, "attempt")}
        tone={failsMore(failureRate, usual?.failureRate) ? "bad" : undefined}
        href={failed > 0 ? jobsUrl(task, { task: name, about: "failures" }) : undefined}
      >
        {failureRate === null ? <None /> : formatShare(failureRate)}
      </Figure>
      <Percentile task={task} rank="p50" />
      <Percentile task={task} rank="p95" />
      <Percentile task={task} rank="p99" />
      <Figure label="Wait p95" note="See what waits now" href={url("/triggers", { query: { task: name } })}>
        <Duration ms={task.wait.p95Ms} />
      </Figure>
    </Figures>
  );
}
