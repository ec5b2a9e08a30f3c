import type { TaskReport } from "@/lib/features/trends/model/task-report";
import { isBuiltInTask } from "@/lib/model/jobs/built-in";
import { formatCount } from "@/lib/model/text/words";
import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { ChangedBadge } from "../controls/config-hint";
import { ConcurrencyUse, RateUse } from "../controls/limit-use";
import { IoDialog } from "../queues/io-dialog";
import { LimitsButton } from "../queues/limits-panel";
import { Badge, DialogButton, Duration, Fact, Facts, Panel } from "../ui";

export function SettingsPanel({ task }: { task: TaskReport }): ReactNode {
  const { name, io, ioSuspensions } = task;
  const actions = !isBuiltInTask(name) && (
    <>
      <DialogButton size="sm" icon={Pencil} dialog={<IoDialog name={name} />}>
        Set io
      </DialogButton>
      <LimitsButton kind="task" name={name} />
    </>
  );
  return (
    <Panel title="Limits and settings" actions={actions}>
      <Facts className="grid-cols-2! xl:grid-cols-3!">
        <Fact label="At once">
          <ConcurrencyUse of={task} />
        </Fact>
        <Fact label="Starts">
          <RateUse of={task} />
        </Fact>
        <Fact label="Shares a process (io)">
          {io ? "Yes" : "No"} <ChangedBadge change={task.ioChange} configured={task.configuredIo} />{" "}
          {ioSuspensions.length > 0 && <Badge tone="warn">Suspended</Badge>}
        </Fact>
        <Fact label="Growth of a worker">
          {task.maxGrowthMb === null ? (
            <span className="text-muted">No limit</span>
          ) : (
            `Replaced at ${formatCount(task.maxGrowthMb)} MiB`
          )}{" "}
          <ChangedBadge change={task.maxGrowthMbChange} configured={task.configuredMaxGrowthMb} />
        </Fact>
        <Fact label="Timeout">
          <Duration ms={task.timeoutMs} />
        </Fact>
        <Fact label="Retries">{formatCount(task.retries)}</Fact>
        <Fact label="Priority">{task.priority}</Fact>
      </Facts>
    </Panel>
  );
}
