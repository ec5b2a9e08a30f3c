import { readCatalogue } from "../../config/catalogue";
import { ENGINE } from "../../config/settings";
import { nameParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { changeControls } from "../../server/change-controls";
import { getEngineState } from "../../server/engine-state";
import { findNamed } from "../../server/find-named";
import { pageByName } from "../../server/paging";
import { route, type Call } from "../../server/route";
import { getOverrides } from "./controls/overrides";
import { readLimits } from "./controls/read-limits";
import { getQueues } from "./get-queues";
import { getTasks } from "./get-tasks";
import { enginePatchSchema, engineSchema, overrideSchema, type EngineView } from "./model/controls";
import { queuePatchSchema, queueSchema } from "./model/queues";
import { taskPatchSchema, taskSchema } from "./model/tasks";

async function getEngine({ sql, context }: Call): Promise<EngineView> {
  const { engine } = await readLimits(sql, await readCatalogue(sql));
  return { ...engine, ...(await getEngineState(sql, context)) };
}

export const routes = [
  route({
    method: "GET",
    path: "/queues",
    summary: "List queues with their backlogs and limits",
    description:
      "Each has its counts, ages and wait percentiles. `waitingFor` has up to ten reasons why its backlog " +
      "waits. Past about 200,000 live jobs, a long queue is `capped`, and its figures are estimates.",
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
    async handle(call) {
      await changeControls(call, "queue", call.params.name);
      return findNamed("queue", call.params.name, await getQueues(call.sql));
    },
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
    summary: "Pause or resume a task, or change its limits or its io flag",
    role: "operator",
    audit: "task.change",
    params: nameParamsSchema,
    body: taskPatchSchema,
    reply: taskSchema,
    async handle(call) {
      await changeControls(call, "task", call.params.name);
      return findNamed("task", call.params.name, await getTasks(call.sql));
    },
  }),
  route({
    method: "GET",
    path: "/engine",
    summary: "Read the controls that span all queues",
    description: "It also has what `GET /engine/state` gives.",
    role: "viewer",
    reply: engineSchema,
    handle: getEngine,
  }),
  route({
    method: "PATCH",
    path: "/engine",
    summary: "Change the controls that span all queues",
    role: "operator",
    audit: "engine.change",
    body: enginePatchSchema,
    reply: engineSchema,
    async handle(call) {
      await changeControls(call, "engine", ENGINE);
      return getEngine(call);
    },
  }),
  route({
    method: "GET",
    path: "/overrides",
    summary: "List what operators have set in place of the config",
    role: "viewer",
    reply: pageOf(overrideSchema),
    handle: async ({ sql }) => ({ items: await getOverrides(sql), nextCursor: null }),
  }),
];
