"use client";

import type { TaskView } from "@/lib/features/queues/model/tasks";
import { IO_POOL } from "@/lib/model/nodes/pools";
import type { ReactNode } from "react";
import { useTasks } from "../api/use-catalogue";
import { useEdit } from "../api/use-edit";
import { ConfigHint } from "../controls/config-hint";
import { describeChanges } from "../controls/describe-changes";
import { EditDialog } from "../controls/edit-dialog";
import { patchControls } from "../controls/patch-controls";
import { Dialog, Loaded, Notice, Radio, RadioGroup, Time } from "../ui";

const titleOf = (name: string): string => `Where task ${name} runs`;

export function IoDialog({ name }: { name: string }): ReactNode {
  const query = useTasks();
  const task = query.data?.items.find((each) => each.name === name);
  if (task) return <IoForm task={task} />;
  return (
    <Dialog title={titleOf(name)}>
      <Loaded query={query} rows={4}>
        {() => <Notice>No config has declared this task.</Notice>}
      </Loaded>
    </Dialog>
  );
}

function IoForm({ task }: { task: TaskView }): ReactNode {
  const { name, configuredIo, ioChange, ioSuspensions } = task;
  const edit = useEdit({ io: task.io }, { io: task.io });
  const { io } = edit.form;

  async function save(): Promise<string> {
    await edit.save((expected) => patchControls("task", name, { io, expected }));
    return describeChanges(`Task ${name}`, edit.expected, { io });
  }

  return (
    <EditDialog title={titleOf(name)} confirmLabel="Set io" changed={edit.touched} onConfirm={save}>
      <p className="text-muted">
        Its queue, priority and limits hold either way. Running jobs finish where they are.
      </p>
      <RadioGroup label="io">
        <Radio
          name="io"
          checked={!io}
          onChange={() => edit.change({ io: false })}
          label="In its usual pool (io: false)"
          hint="For a handler that computes, or makes blocking calls."
        />
        <Radio
          name="io"
          checked={io}
          onChange={() => edit.change({ io: true })}
          label={`In pool ${IO_POOL}, hundreds to a process (io: true)`}
          hint="For a handler that mostly waits. With no limit, whatever it calls gets that many calls at once."
        />
      </RadioGroup>
      <ConfigHint
        change={ioChange}
        configured={configuredIo}
        onUse={() => edit.change({ io: configuredIo })}
      />
      {ioSuspensions.map(({ node, reason, until }) => (
        <Notice key={node} tone="warn">
          Node {node} runs it without io until <Time at={until} />: {reason}.
        </Notice>
      ))}
    </EditDialog>
  );
}
