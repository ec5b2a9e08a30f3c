import type { Finding } from "@/lib/features/findings/model/api";
import { RUNBOOK } from "@/lib/features/findings/model/runbook";
import { useOverview } from "../overview/use-overview";
import { useNow } from "../ui";
import { isAboutJob, useOpenFindings } from "./use-findings";

export interface RunningJob {
  task: string;
  rule: string | null;
  startedAt: string;
}

function callsStuck({ kind, evidence, clearingSince }: Finding): boolean {
  const holdsOthersUp = RUNBOOK[kind].blamesRunningJobs === true;
  return !clearingSince && (kind === "stuck-job" || (holdsOthersUp && evidence.code !== undefined));
}

/** Whether an open finding calls this job's like stuck. A long job that is only slow is not marked. */
export function useStuck(job: RunningJob): boolean {
  const finding = useOpenFindings().data?.items.find((each) => callsStuck(each) && isAboutJob(each, job));
  const stuckAfterMs = useOverview(2000).data?.stuckAfterMs ?? Infinity;
  const startedAt = Date.parse(job.startedAt);
  const now = useNow();
  return (
    finding !== undefined && (startedAt < Date.parse(finding.openedAt) || now - startedAt > stuckAfterMs)
  );
}
