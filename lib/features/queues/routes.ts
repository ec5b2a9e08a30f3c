import { nameParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { pageByName } from "../../server/paging";
import { route } from "../../server/route";
import { controlRoutes } from "./controls/routes";
import { getQueues } from "./get-queues";
import { getTasks } from "./get-tasks";
import { queuePatchSchema, queueSchema } from "./model/queues";
import { taskPatchSchema, taskSchema } from "./model/tasks";
import { patchQueue, patchTask } from "./patch";

export const routes = [
  route({
    method: "GET",
    path: "/queues",
    summary: "List queues with their backlogs and limits",
    role: "viewer",
    query: shortListQuerySchema,
    reply: pageOf(queueSchema),
    handle: async ({ sql, query }) => pageByName(await getQueues(sql), query),
  }),
  route({
    method: "PATCH",
    path: "/queues/:name",
    summary: "Pause or resume a queue, or change its prefetch and limits",
    role: "operator",
    audit: "queue.change",
    params: nameParamsSchema,
    body: queuePatchSchema,
    reply: queueSchema,
    handle: patchQueue,
  }),
  route({
    method: "GET",
    path: "/tasks",
    summary: "List tasks with their limits",
    role: "viewer",
    query: shortListQuerySchema,
    reply: pageOf(taskSchema),
    handle: async ({ sql, query }) => pageByName(await getTasks(sql), query),
  }),
  route({
    method: "PATCH",
    path: "/tasks/:name",
    summary: "Pause or resume a task, or change its limits",
    role: "operator",
    audit: "task.change",
    params: nameParamsSchema,
    body: taskPatchSchema,
    reply: taskSchema,
    handle: patchTask,
  }),
  ...controlRoutes,
];
