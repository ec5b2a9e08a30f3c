import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import { isFinished } from "@/lib/model/states";
import { WRITE_TASK } from "@/lib/model/sync";
import { Ban, Hash, OctagonX, RotateCw } from "lucide-react";
import { useRouter } from "next/navigation";
import { jobUrl } from "../api/url";
import { useLive } from "../api/use-live";
import { CancelDialog, KillDialog } from "../job/actions/job-dialogs";
import { RerunDialog } from "../job/actions/rerun-dialog";
import { opens, type PaletteCommand } from "./use-action-commands";

function actionsOn(job: JobSummary): PaletteCommand[] {
  const which = `job #${job.id}, ${job.name}`;
  if (job.state === "running") return [opens(`Kill ${which}`, OctagonX, <KillDialog job={job} />)];
  if (!isFinished(job.state)) return [opens(`Cancel ${which}`, Ban, <CancelDialog job={job} />)];
  return job.task === WRITE_TASK ? [] : [opens(`Rerun ${which}`, RotateCw, <RerunDialog job={job} follow />)];
}

/** For "42", "#42" or "kill job 42": that job's page, and the action that fits its state. */
export function useJobCommands(search: string): PaletteCommand[] {
  const router = useRouter();
  const [, verb = "", id] = /^(?:(open|kill|cancel|rerun) )?(?:job )?#?(\d{1,18})$/i.exec(search) ?? [];
  const found = useLive("/jobs", {
    query: { ids: id },
    enabled: id !== undefined,
    everyMs: 1000,
  });
  if (id === undefined) return [];
  const job = found.data?.items.find((each) => each.id === id);
  const open = { label: `Open job #${id}`, icon: Hash, run: () => router.push(jobUrl(id)) };
  const actions = job ? actionsOn(job) : [];
  const named = actions.some(({ label }) => verb && label.toLowerCase().startsWith(verb.toLowerCase()));
  return named ? [...actions, open] : [open, ...actions];
}
