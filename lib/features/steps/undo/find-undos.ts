import type { WorkerContext } from "../../../engine/worker/worker-part";
import { checkPayload } from "../../../model/jobs/check-payload";
import type { JobContext } from "../../../model/jobs/task";
import { UNDO_RETRIES } from "../model/config";
import type { KeptContext, Opened, StepRecord } from "../model/journal";
import { UNDO_PREFIX } from "../model/step";
import type { Host } from "../run/run-state";
import { stepsBehind } from "../run/step-errors";
import { Replay } from "./replay";
import { toUndo, type FoundStep } from "./undo-steps";

interface Search {
  undone: NonNullable<Opened["undone"]>;
  host: Host;
  ctx: JobContext;
  worker: WorkerContext;
}

/** It runs with the `ctx` of the undo's job, but for what tells the two jobs apart. */
async function replay(
  { undone: { job, payload }, host, ctx, worker }: Search,
  context: KeptContext,
  steps: readonly StepRecord[],
  wanted: readonly string[],
): Promise<Replay> {
  const run = new Replay(host, new Map(steps.map((record) => [record.name, { ...record }])), new Set(wanted));
  const own: Record<PropertyKey, unknown> = { ...context, job, step: run.steps };
  const asBefore = new Proxy(ctx, {
    get: (_ctx, key) => (Object.hasOwn(own, key) ? own[key] : Reflect.get(ctx, key)),
  });
  await run.follow(async () => {
    const task = worker.config.tasks.find(({ name }) => name === job.task);
    if (!task) throw new Error(`This node's config has no task "${job.task}"`);
    if (payload === null) throw new Error(`Job ${job.id} has passed its retention`);
    const sent: unknown = JSON.parse(payload);
    return task.run((task.payload ? await checkPayload(task.payload, sent) : sent) as never, asBefore);
  });
  return run;
}

async function resultOf(
  { journal }: Host,
  { name, settled, result, unread }: StepRecord,
): Promise<string | null> {
  return unread
    ? ((await journal.read(settled ?? 0)).find((each) => each.name === name)?.result ?? null)
    : result;
}

/** Those of the steps still to be undone that a replay comes to. Throws if the handler's own code fails, and a retry may get further. */
export async function findUndos(
  steps: readonly StepRecord[],
  search: Search,
): Promise<Map<string, FoundStep>> {
  const { undone, host, ctx } = search;
  const byName = new Map(steps.map((record) => [record.name, record]));
  const undoOf = (name: string): StepRecord | undefined => byName.get(UNDO_PREFIX + name);
  let wanted = toUndo(steps).filter(({ name }) => (undoOf(name)?.settled ?? null) === null);
  const found = new Map<string, FoundStep>();
  let fault: Replay["thrown"];
  // A handler takes another branch once its callback has come.
  const { resumed, ...unresumed } = undone.context;
  for (const context of resumed ? [unresumed, undone.context] : [unresumed]) {
    if (wanted.length === 0) break;
    const run = await replay(
      search,
      context,
      steps,
      wanted.map(({ name }) => name),
    );
    for (const record of wanted) {
      const { name } = record;
      const call = run.calls.get(name);
      if (!call) continue;
      const giveResult = (): Promise<boolean> => run.give(name);
      // An undo with no parameter can know the result only through the handler. A retry withholds it, in case the handler crashes.
      const hasResult = record.result !== null || record.unread;
      if (hasResult && Object(call.asked.options).undo?.length === 0 && ctx.job.attempt === 1)
        await giveResult();
      found.set(name, { asked: call.asked, result: () => resultOf(host, record), giveResult });
    }
    wanted = wanted.filter(({ name }) => !found.has(name));
    if (run.thrown && stepsBehind(run.thrown.error).length === 0) fault = run.thrown;
  }
  if (!fault || wanted.length === 0) return found;
  if (ctx.job.attempt <= UNDO_RETRIES) throw fault.error;
  ctx.log.error("The replay of the handler has failed:", fault.error);
  return found;
}
