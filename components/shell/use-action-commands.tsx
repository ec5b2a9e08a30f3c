import {
  ArrowDownToLine,
  ArrowRightToLine,
  Gauge,
  Hourglass,
  Pause,
  Play,
  Plus,
  Power,
  PowerOff,
  RotateCw,
  Scaling,
  Send,
  SlidersHorizontal,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/use-action";
import { useTasks } from "../api/use-catalogue";
import { LimitsDialog, MaxRunningDialog } from "../controls/limits-dialog";
import { useFlush, useMove } from "../events/actions";
import { EventSettingsDialog } from "../events/settings-dialog";
import { SendMessageDialog } from "../messages/send-message-dialog";
import { PauseDialog, setPaused } from "../queues/pause";
import { PrefetchDialog } from "../queues/prefetch-dialog";
import { useQueues } from "../queues/use-queues";
import { ActivateRuleDialog } from "../rules/activate-rule-dialog";
import { DeactivateRuleDialog } from "../rules/deactivate-rule-dialog";
import { useRules } from "../rules/use-rules";
import { EnqueueDialog } from "../triggers/enqueue-dialog";
import { showDialog } from "../ui";
import { canPause, NodeDialog, resumeNode } from "../workers/node-actions";
import { ResizeDialog } from "../workers/resize-dialog";
import { useNodes, usePools } from "../workers/use-nodes";

export interface PaletteCommand {
  label: string;
  icon: LucideIcon;
  run: () => void;
}

export function opens(label: string, icon: LucideIcon, dialog: ReactNode): PaletteCommand {
  return { label, icon, run: () => showDialog(dialog) };
}

/** The actions on named things, each through the same preview as its button. */
export function useActionCommands(): PaletteCommand[] {
  const queues = useQueues().data?.items ?? [];
  const rules = useRules().data?.items ?? [];
  const tasks = useTasks().data?.items ?? [];
  const pools = usePools().data?.items ?? [];
  const nodes = useNodes().data?.items.filter(({ state }) => state !== "lost") ?? [];
  const [flush, move] = [useFlush(), useMove()];
  const resuming = useAction((request: () => Promise<string>) => request(), {
    success: (receipt) => receipt,
  });

  const resume = (what: string, request: () => Promise<string>): PaletteCommand => ({
    label: `Resume ${what}`,
    icon: Play,
    run: () => resuming.run(request),
  });
  const toggle = (
    kind: "queue" | "task",
    { name, paused }: { name: string; paused: boolean },
  ): PaletteCommand =>
    paused
      ? resume(`${kind} ${name}`, () =>
          setPaused({ kind, name }, false).then(() => `Resumed ${kind} ${name}`),
        )
      : opens(`Pause ${kind} ${name}`, Pause, <PauseDialog kind={kind} name={name} />);

  return [
    ...rules.map(({ name, state }) =>
      state === "active"
        ? opens(`Deactivate rule ${name}`, PowerOff, <DeactivateRuleDialog name={name} />)
        : opens(`Activate rule ${name}`, Power, <ActivateRuleDialog name={name} />),
    ),
    ...queues.flatMap((queue) => [
      toggle("queue", queue),
      opens(`Set the prefetch of queue ${queue.name}`, Scaling, <PrefetchDialog name={queue.name} />),
      opens(`Set the limits of queue ${queue.name}`, Gauge, <LimitsDialog kind="queue" name={queue.name} />),
    ]),
    ...tasks.flatMap((task) => [
      toggle("task", task),
      opens(`Set the limits of task ${task.name}`, Gauge, <LimitsDialog kind="task" name={task.name} />),
      opens(`Enqueue task ${task.name}`, Plus, <EnqueueDialog task={task.name} />),
    ]),
    opens("Send a message", Send, <SendMessageDialog />),
    opens("Set maxRunning, the limit on all queues", Gauge, <MaxRunningDialog />),
    ...pools.map(({ name }) => opens(`Resize pool ${name}`, Scaling, <ResizeDialog name={name} />)),
    ...nodes.flatMap((node) => [
      canPause(node)
        ? opens(`Pause node ${node.name}`, Pause, <NodeDialog name={node.name} command="pause" />)
        : resume(`node ${node.name}`, () => resumeNode(node.name)),
      opens(`Drain node ${node.name}`, Hourglass, <NodeDialog name={node.name} command="drain" />),
      opens(`Restart node ${node.name}`, RotateCw, <NodeDialog name={node.name} command="restart" />),
    ]),
    { label: "Flush the event buffers", icon: ArrowDownToLine, run: () => flush.run() },
    { label: "Move staged events", icon: ArrowRightToLine, run: () => move.run() },
    opens("Change the event settings", SlidersHorizontal, <EventSettingsDialog />),
  ];
}
