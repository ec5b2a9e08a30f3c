import type { Attempt, Job } from "@/lib/model/jobs/job";
import { isFinished, type WaitReason } from "@/lib/model/states";
import clsx from "clsx";
import type { ReactNode } from "react";
import { AllEventsLink, AttemptEvents, useJobEvents } from "../events/job-events";
import { Panel, RelativeTime, ReleaseName, StateBadge, Time, TimeTaken } from "../ui";

interface AttemptsPanelProps {
  job: Job;
  /** The attempt whose stack, error and log are shown. */
  shown: Attempt | undefined;
  onShow: (index: number) => void;
}

export function AttemptsPanel({ job, shown, onShow }: AttemptsPanelProps): ReactNode {
  const { attempts } = job;
  const events = useJobEvents(job);
  const waiting = !isFinished(job.state) && job.state !== "running";
  const ending = job.stopBy
    ? `${job.state === "killed" ? "Killed" : "Cancelled"} by ${job.stopBy}`
    : "Finished";
  return (
    <Panel title="Timeline" note={attempts.length > 1 && "Choose an attempt to see its evidence"} flush>
      <ol className="max-h-[28rem] overflow-y-auto p-1.5">
        <Moment label="Enqueued" at={<Time at={job.createdAt} />} />
        {attempts.map((attempt, index) => (
          <Step key={index}>
            <button
              type="button"
              aria-pressed={attempt === shown}
              onClick={() => onShow(index)}
              className={clsx(
                "block w-full rounded-md px-2 py-1.5 text-left -outline-offset-2",
                attempt === shown ? "bg-sunken" : "hover:bg-canvas",
              )}
            >
              <span className="flex items-center gap-2">
                <span className="font-medium whitespace-nowrap">Attempt {attempt.number}</span>
                <StateBadge state={attempt.outcome ?? "running"} />
                <span className="ml-auto text-muted">
                  <Time at={attempt.startedAt} />
                </span>
              </span>
              <span className="block truncate text-xs text-muted">
                <TimeTaken from={attempt.startedAt} to={attempt.finishedAt} /> on {attempt.node}
                {attempt.worker && `, ${attempt.worker}`}
                {attempt.task !== job.task && `, as ${attempt.task}`}
              </span>
              {attempt.release && (
                <span className="block truncate text-xs text-muted">
                  Release <ReleaseName release={attempt.release} />
                </span>
              )}
              {attempt.error && (
                <span className="block truncate text-xs text-muted">
                  {attempt.error.step && `${attempt.error.step}: `}
                  {attempt.error.message}
                </span>
              )}
            </button>
            <AttemptEvents events={events.byAttempt[index]} />
          </Step>
        ))}
        {waiting && <NextMoment job={job} />}
        {job.finishedAt && <Moment label={ending} at={<Time at={job.finishedAt} />} />}
      </ol>
      {events.more && <AllEventsLink jobId={job.id} />}
    </Panel>
  );
}

function Step({ children }: { children: ReactNode }): ReactNode {
  return (
    <li className="group relative pl-5">
      <span className="absolute inset-y-0 left-[9.5px] w-px bg-edge group-first:top-4 group-last:h-4" />
      <span className="absolute top-3 left-1.5 size-2 rounded-full border border-muted bg-surface" />
      {children}
    </li>
  );
}

function Moment({ label, at }: { label: string; at?: ReactNode }): ReactNode {
  return (
    <Step>
      <p className="flex justify-between gap-2 px-2 py-1.5">
        <span className="min-w-0 wrap-anywhere">{label}</span>
        <span className="text-muted">{at}</span>
      </p>
    </Step>
  );
}

/** These waits have no one time at which they end. */
const PARKED_UNTIL: Partial<Record<WaitReason, string>> = {
  "work-items": "Parked until its targets have ended",
  "child-job": "Parked until a child job ends",
  message: "Parked until a message comes",
  undo: "Parked until the undo has ended",
};

const DUE: Partial<Record<WaitReason, string>> = { sleep: "Its sleep ends", callback: "Its wait times out" };

function NextMoment({ job: { attempts, runAt, waitingFor } }: { job: Job }): ReactNode {
  const reason = waitingFor?.reason;
  const until = reason && PARKED_UNTIL[reason];
  if (until) return <Moment label={until} />;
  const label = (reason && DUE[reason]) ?? (attempts.length ? "Next attempt due" : "Due");
  return <Moment label={label} at={<RelativeTime at={runAt} />} />;
}
