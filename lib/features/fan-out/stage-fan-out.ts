import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { toJsonText } from "../../model/text/json-text";
import { formatCount } from "../../model/text/words";
import { strictObject, validate, wholeNumber } from "../../model/validate";

const BATCH_TARGETS = 10_000;
const BATCH_BYTES = 4 * 2 ** 20;
const TOLERATE_HINT = 'expected a whole number from 0, or a percentage such as "5%"';

type Targets = Iterable<unknown> | AsyncIterable<unknown>;

function isTargets(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Symbol.iterator in value || Symbol.asyncIterator in value;
}

function isTolerance(value: unknown): boolean {
  if (typeof value === "number") return Number.isSafeInteger(value) && value >= 0;
  return typeof value === "string" && /^\d+(\.\d+)?%$/.test(value) && parseFloat(value) <= 100;
}

function toCount(tolerate: number | string | undefined, total: number): number | null {
  if (typeof tolerate !== "string") return tolerate === undefined ? null : Math.min(tolerate, total);
  // A share such as 8.2% has no exact binary form, and must not round 82 of 1,000 down to 81.
  return Math.floor((parseFloat(tolerate) * total) / 100 + 1e-7);
}

/** Writes the targets as they come, so that memory holds one batch of them. */
async function storeTargets(
  sql: Queryable,
  id: string,
  targets: Targets,
  { most, inputBytes }: { most: number; inputBytes: number },
): Promise<{ total: number; itemBytes: number }> {
  let batch: string[] = [];
  let [total, batchBytes, itemBytes] = [0, 0, 0];

  async function flush(): Promise<void> {
    if (batch.length === 0) return;
    // JSON text has no line break of its own, and one string costs the driver less than an array.
    await sql`
      insert into signalbox.fan_out_target (fan_out_id, position, target)
      select ${id}::bigint, ${total - batch.length - 1}::integer + number, target
      from unnest(string_to_array(${batch.join("\n")}::text, chr(10))) with ordinality as t (target, number)
      where exists (select from signalbox.fan_out where id = ${id}::bigint and state = 'staged')`;
    [batch, batchBytes] = [[], 0];
  }

  /** Returns whether the batch is full. */
  function add(target: unknown): boolean {
    if (total >= most) throw tooMany(most);
    const field = `ctx.fanOut: targets[${total}]`;
    const text = toJsonText(target, field, true);
    const bytes = Buffer.byteLength(text);
    if (bytes + inputBytes > LIMITS.payloadBytes) {
      throw new SignalboxError("too_large", `${field} and input together are past the limit of 1 MiB`);
    }
    itemBytes = Math.max(itemBytes, bytes + inputBytes);
    total += 1;
    return batch.push(text) >= BATCH_TARGETS || (batchBytes += bytes) >= BATCH_BYTES;
  }

  if (Array.isArray(targets) && targets.length > most) throw tooMany(most);
  if (Symbol.iterator in targets) {
    for (const target of targets) if (add(target)) await flush();
  } else {
    for await (const target of targets) if (add(target)) await flush();
  }
  await flush();
  return { total, itemBytes };
}

function tooMany(most: number): SignalboxError {
  const limit = `the limit of ${formatCount(LIMITS.fanOutItems)} work items`;
  const problem = `more than ${formatCount(most)} through these stages are past ${limit}`;
  return new SignalboxError("too_large", `ctx.fanOut: targets: ${problem}`);
}

/**
 * Checks a handler's request and stores its targets. Returns the id of a fan-out that does nothing until the job's
 * outcome starts it. `taskSchema` turns a task, or its name, into a name that the config has.
 */
export async function stageFanOut(
  sql: Queryable,
  job: { id: string; deliveryId: string | null },
  options: unknown,
  taskSchema: z.ZodType<string>,
): Promise<string> {
  const schema = strictObject({
    targets: z.custom<Targets>(isTargets, "expected an array, or another iterable"),
    stages: z
      .array(taskSchema, { error: "expected an array of tasks" })
      .min(1, "cannot be empty")
      .max(LIMITS.fanOutStages, `holds more than the limit of ${LIMITS.fanOutStages} stages`),
    input: z.unknown().optional(),
    maxParallel: wholeNumber(1, LIMITS.fanOutItems).optional(),
    tolerate: z.custom<number | string>(isTolerance, TOLERATE_HINT).optional(),
    onSettled: taskSchema.optional(),
  });
  const request = validate(schema, options, "ctx.fanOut");
  const { targets, stages, input, maxParallel, tolerate, onSettled } = request;
  const inputText = toJsonText(input ?? null, "ctx.fanOut: input", true);

  const [{ id, reports }] = await sql<[{ id: string; reports: boolean }]>`
    insert into signalbox.fan_out (job_id, state, stages, input, max_parallel, on_settled, reports)
    values (${job.id}::bigint, 'staged', ${stages}::text[], ${inputText}, ${maxParallel ?? null}::integer,
      ${onSettled ?? null}::text,
      exists (select from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
              where d.id = ${job.deliveryId}::bigint and not s.declared))
    returning id, reports`;
  if (reports && onSettled === undefined) {
    const problem = "a subscription's task needs one, to return the report";
    throw new SignalboxError("invalid", `ctx.fanOut: onSettled: ${problem}`);
  }
  const { total, itemBytes } = await storeTargets(sql, id, targets, {
    most: Math.floor(LIMITS.fanOutItems / stages.length),
    inputBytes: Buffer.byteLength(inputText),
  });
  await sql`
    update signalbox.fan_out
    set total = ${total}::integer, item_bytes = ${itemBytes}::integer, tolerate = ${toCount(tolerate, total)}::integer
    where id = ${id}::bigint`;
  return id;
}
