import { Code, OctagonX, Pause } from "lucide-react";
import type { ReactNode } from "react";
import type { Page } from "@/lib/model/api/common";
import type { StuckGroup } from "@/lib/model/api/overview";
import type { Transaction } from "@/lib/model/api/transactions";
import { formatDuration } from "@/lib/model/duration";
import { api } from "../api/client";
import { jobUrl, url } from "../api/url";
import { useAction } from "../api/use-action";
import { BulkDialog } from "../bulk/bulk-dialog";
import { RuleButton } from "../job/rule-button";
import { PauseDialog } from "../queues/pause";
import { Button, ButtonLink } from "../ui/button";
import { showDialog } from "../ui/dialog";
import { plural } from "../ui/format";
import { Link, RuleLink } from "../ui/link";
import { Elapsed } from "../ui/time";
import { Problem } from "./problem";

/** By their ids, since a filter would also take the task's healthy jobs. */
async function previewKill({ task, rule }: StuckGroup): Promise<void> {
  const { items } = await api.get<Page<Transaction>>("/transactions", { query: { task, rule, limit: 1000 } });
  const ids = items.filter((job) => job.stuck && job.rule === rule).map((job) => job.id);
  if (ids.length === 0) throw new Error("None of those jobs is stuck any more.");
  showDialog(
    <BulkDialog
      target="jobs"
      action="kill"
      filter={{ ids }}
      scope={`The stuck jobs of ${rule ? `rule ${rule}` : `task ${task}`}.`}
    />,
  );
}

export function StuckProblem({
  group,
  stuckAfterMs,
}: {
  group: StuckGroup;
  stuckAfterMs: number;
}): ReactNode {
  const { task, rule, count, waiting } = group;
  const kill = useAction(() => previewKill(group));
  const running = url("/transactions", { query: { task, rule } });
  const title = (
    <>
      {rule ? (
        <>
          Rule <RuleLink name={rule} />
        </>
      ) : (
        <>
          Task <Link href={running}>{task}</Link>
        </>
      )}{" "}
      has {plural(count, "stuck job")}, running for {count > 1 && "up to "}
      <Elapsed since={group.since} />
    </>
  );
  const actions = (
    <>
      <ButtonLink variant="primary" icon={Code} href={jobUrl(group.jobId)}>
        Show the line
      </ButtonLink>
      {rule && <RuleButton name={rule} />}
      {!rule && waiting > 0 && (
        <Button icon={Pause} onClick={() => showDialog(<PauseDialog kind="task" name={task} />)}>
          Pause task
        </Button>
      )}
      <Button variant="danger" icon={OctagonX} busy={kill.busy} onClick={() => kill.run()}>
        Kill {plural(count, "job")}
      </Button>
    </>
  );
  return (
    <Problem tone="bad" title={title} actions={actions}>
      <Link href={running}>{plural(count, "transaction")}</Link> {count === 1 ? "has" : "have"} run for over{" "}
      {formatDuration(stuckAfterMs)}
      {waiting === 0 && "."}
      {waiting > 0 && (
        <>
          , and <Link href={url("/triggers", { query: { task, rule } })}>{plural(waiting, "trigger")}</Link>{" "}
          {waiting === 1 ? "waits" : "wait"} behind {count === 1 ? "it" : "them"}.
        </>
      )}
    </Problem>
  );
}
