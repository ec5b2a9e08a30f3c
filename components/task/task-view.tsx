"use client";

import type { TaskReport } from "@/lib/features/trends/model/task-report";
import { decodeSegment } from "@/lib/model/api/url";
import { isBuiltInTask } from "@/lib/model/jobs/built-in";
import { plural } from "@/lib/model/text/words";
import { Gauge, History, Plus } from "lucide-react";
import { usePathname, useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { hasCode } from "../api/client";
import { taskUrl, url } from "../api/url";
import { useLive } from "../api/use-live";
import { LimitsDialog } from "../controls/limits-dialog";
import { ExpectationBadge } from "../expectations/expectation";
import { RelatedFindings } from "../findings/related-findings";
import { toMarks } from "../look-back/markers-panel";
import { RangeBar } from "../look-back/range-bar";
import { useRange } from "../look-back/use-range";
import { PauseButton, PausedBadge } from "../queues/pause";
import { reportUrl } from "../reports/use-opened";
import { EnqueueDialog } from "../triggers/enqueue-dialog";
import {
  Badge,
  ButtonLink,
  DialogButton,
  Link,
  LoadedPanel,
  Notice,
  Page,
  QueueLink,
  rangeJoint,
  Time,
} from "../ui";
import { ErrorsPanel } from "./errors-panel";
import { ExpectationPanel } from "./expectation-panel";
import { MemoryPanel } from "./memory-panel";
import { ReleasesPanel } from "./releases-panel";
import { SettingsPanel } from "./settings-panel";
import { SourcesPanel } from "./sources-panel";
import { TaskCharts } from "./task-charts";
import { TaskFigures } from "./task-figures";
import { TimePanel } from "./time-panel";

/** A saved report's jobs show its name as their task, and so link here. */
function useReportInstead(name: string, undeclared: boolean): void {
  const router = useRouter();
  const report = useLive("/reports/:name", { params: { name }, about: name, enabled: undeclared }).data;
  const isSaved = undeclared && report?.kind === "saved";
  useEffect(() => {
    if (isSaved) router.replace(reportUrl(name));
  }, [isSaved, name, router]);
}

export function TaskView(): ReactNode {
  // Next's own parameter cannot tell the name ".." from "$..".
  const name = decodeSegment(usePathname().split("/").at(-1) ?? "");
  const { range, everyMs } = useRange();
  const read = { params: { name }, query: range, everyMs, about: name };
  const query = useLive("/tasks/:name", read);
  const trend = useLive("/look-back/tasks/:name", read);
  const markers = useLive("/look-back/markers", { query: range, everyMs: 5000 }).data?.items ?? [];
  const undeclared = hasCode(query.error, "not_found");
  useReportInstead(name, undeclared);
  const task = undeclared ? undefined : query.data;
  const shown = trend.data ?? task;
  const marks = toMarks(markers.filter((marker) => marker.type !== "action" || marker.target === name));
  const charts = { task: name, query: trend, extras: { lookBack: { page: taskUrl(name) }, marks } };
  const builtIn = isBuiltInTask(name);

  return (
    <Page
      title={<span translate="no">{name}</span>}
      description={task ? <Whereabouts task={task} /> : "Task"}
      actions={
        <>
          <ButtonLink icon={History} href={url("/history", { query: { task: name } })}>
            Its jobs
          </ButtonLink>
          {task && !builtIn && <TaskActions task={task} />}
        </>
      }
    >
      <RelatedFindings
        about={({ id, subject }) =>
          Boolean(task?.findingIds.includes(id)) || (subject.type === "task" && subject.name === name)
        }
      />
      {undeclared && (
        <Notice tone={builtIn ? "neutral" : "warn"}>
          {builtIn
            ? "This name is kept for Signalbox's built-in tasks, and nothing in the config uses it now."
            : "No config declares this task. It was renamed or removed, its node has not started yet, or the name is wrong."}{" "}
          Any of its jobs are in <Link href={url("/triggers", { query: { task: name } })}>Triggers</Link> and{" "}
          <Link href={url("/history", { query: { task: name } })}>History</Link>.
        </Notice>
      )}
      <RangeBar shown={shown}>
        {shown && (
          <p className="text-xs text-muted md:ml-auto">
            <Time at={shown.from} /> {rangeJoint(shown.from, shown.to)} <Time at={shown.to} />
          </p>
        )}
      </RangeBar>
      {task ? (
        <div aria-busy={query.isPlaceholderData} className="flex flex-col gap-4 aria-busy:grayscale">
          <TaskFigures task={task} />
          <TaskCharts {...charts} of="runs" usualMs={task.usual?.duration.p50Ms} />
          <TimePanel task={task} />
          <ErrorsPanel task={task} />
          <ReleasesPanel task={task} />
          <TaskCharts {...charts} of="waits" />
          <div className="grid items-start gap-4 lg:grid-cols-2">
            <div className="flex min-w-0 flex-col gap-4">
              <SettingsPanel task={task} />
              {!builtIn && <ExpectationPanel expectation={task.expectation} />}
            </div>
            <div className="flex min-w-0 flex-col gap-4">
              <SourcesPanel sources={task.sources} />
              <MemoryPanel memory={task.memory} />
            </div>
          </div>
        </div>
      ) : undeclared ? (
        <>
          <TaskCharts {...charts} of="runs" />
          <TaskCharts {...charts} of="waits" />
        </>
      ) : (
        <LoadedPanel query={query} rows={10} />
      )}
    </Page>
  );
}

function Whereabouts({ task }: { task: TaskReport }): ReactNode {
  const { name, queue, pool, nodes, paused, pausedChange, expectation } = task;
  return (
    <span className="wrap-anywhere">
      {isBuiltInTask(name) ? "A built-in task" : "A task"} in queue <QueueLink name={queue} />, run by pool{" "}
      <Link href={url("/workers", { query: { pool } })}>{pool}</Link>{" "}
      {nodes > 0 ? `on ${plural(nodes, "node")}` : <Badge tone="warn">No live node has it</Badge>}
      {paused && <PausedBadge change={pausedChange} />}
      {expectation?.state === "overdue" && (
        <span className="ml-2">
          <ExpectationBadge expectation={expectation} />
        </span>
      )}
    </span>
  );
}

function TaskActions({ task: { name, paused } }: { task: TaskReport }): ReactNode {
  return (
    <>
      <DialogButton icon={Plus} dialog={<EnqueueDialog task={name} />}>
        Enqueue
      </DialogButton>
      <DialogButton icon={Gauge} dialog={<LimitsDialog kind="task" name={name} />}>
        Limits
      </DialogButton>
      <PauseButton kind="task" name={name} paused={paused} size="md" />
    </>
  );
}
