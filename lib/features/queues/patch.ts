import { findNamed } from "../../server/find-named";
import { changeControls, type ControlCall } from "./controls/change-controls";
import { getQueues } from "./get-queues";
import { getTasks } from "./get-tasks";
import type { QueueView } from "./model/queues";
import type { TaskView } from "./model/tasks";

export async function patchQueue(call: ControlCall & { params: { name: string } }): Promise<QueueView> {
  await changeControls(call, "queue", call.params.name);
  return findNamed("queue", call.params.name, await getQueues(call.sql));
}

export async function patchTask(call: ControlCall & { params: { name: string } }): Promise<TaskView> {
  await changeControls(call, "task", call.params.name);
  return findNamed("task", call.params.name, await getTasks(call.sql));
}
