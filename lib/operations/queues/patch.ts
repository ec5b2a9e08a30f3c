import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { clearOverride, setOverride } from "../../config/overrides";
import type { QueuePatch, QueueView } from "../../model/api/queues";
import type { TaskView } from "../../model/api/tasks";
import { findNamed } from "../find-named";
import type { Audit } from "../route";
import { getQueues } from "./get-queues";
import { getTasks } from "./get-tasks";

interface PatchCall<Body> {
  sql: Sql;
  params: { name: string };
  body: Body;
  actor: string;
  audit: Audit;
}

async function setPaused(
  tx: Queryable,
  { params, actor, audit }: PatchCall<unknown>,
  kind: "queue" | "task",
  { was, paused }: { was: boolean; paused: boolean },
): Promise<void> {
  const key = { kind, name: params.name, setting: "paused" };
  // Pausing twice keeps who paused it first, and since when.
  if (paused !== was) await (paused ? setOverride(tx, key, true, actor) : clearOverride(tx, key));
  await audit(tx, { action: `${kind}.${paused ? "pause" : "resume"}` });
}

export async function patchQueue(call: PatchCall<QueuePatch>): Promise<QueueView> {
  const { sql, actor, audit } = call;
  const { name } = call.params;
  const { paused, prefetch } = call.body;
  const before = findNamed("queue", name, await getQueues(sql));
  await transaction(sql, async (tx) => {
    if (paused !== undefined) await setPaused(tx, call, "queue", { was: before.paused, paused });
    if (prefetch === undefined) return;
    const key = { kind: "queue", name, setting: "prefetch" } as const;
    await (prefetch === null ? clearOverride(tx, key) : setOverride(tx, key, prefetch, actor));
    const detail = { before: before.prefetch, after: prefetch ?? before.configuredPrefetch };
    await audit(tx, { action: "queue.set-prefetch", detail });
  });
  return findNamed("queue", name, await getQueues(sql));
}

export async function patchTask(call: PatchCall<{ paused: boolean }>): Promise<TaskView> {
  const { sql, params, body } = call;
  const before = findNamed("task", params.name, await getTasks(sql));
  await transaction(sql, (tx) => setPaused(tx, call, "task", { was: before.paused, paused: body.paused }));
  return findNamed("task", params.name, await getTasks(sql));
}
