import { isDeepStrictEqual } from "node:util";
import type { Queryable, Sql } from "../../../../db/connection";
import { isUnreachable } from "../../../../db/faults";
import { quoteName } from "../../../../db/sql-text";
import { enqueueTask } from "../../../engine/store";
import { messageOf } from "../../../model/errors";
import { checkPayload } from "../../../model/jobs/check-payload";
import type { JobContext, Task } from "../../../model/jobs/task";
import { WriteError } from "../../../model/sync";
import type { RuleDefinition } from "../../rules/model/config";
import { toJsonValues } from "../json-values";
import type { Row, WritePayload } from "../model/write";
import { explainRefusal, type NewAndOld, type RowWrite } from "./row-write";
import { fixSettings, type SessionSettings } from "./session-settings";
import type { Table } from "./table";

export type SyncRule = RuleDefinition & { handler: Pick<Task, "payload" | "run"> };

/** One write, inside its transaction. */
export interface WriteScope {
  tx: Queryable;
  ctx: JobContext;
  request: WritePayload;
  table: Table;
  row: RowWrite;
  /** As the write began. */
  settings: SessionSettings;
  /** Tells the node which rule is running. */
  announce(rule: SyncRule, phase: "started" | "returned"): void;
  /** Counts the time of a rule's handler under its own task. */
  timed(rule: SyncRule, run: () => unknown): Promise<unknown>;
}

const CONTINUATIONS = ["snooze", "fanOut", "handOff", "waitFor", "callback", "step"];

function contextFor({ tx, ctx, request }: WriteScope, rule: SyncRule): JobContext {
  const own: Record<PropertyKey, unknown> = {
    job: { ...ctx.job, task: rule.task, rule: rule.name },
    actor: request.actor,
    sql: tx as Sql,
    enqueue: ((task, payload, options) =>
      enqueueTask(tx, task, payload, options)) satisfies JobContext["enqueue"],
    send: ((key, data, options) =>
      ctx.send(key, data, { tx: options?.tx ?? tx })) satisfies JobContext["send"],
  };
  for (const name of CONTINUATIONS) {
    own[name] = (): never => {
      throw new Error(
        `A sync rule runs inside a transaction, so it cannot use ctx.${name}. Enqueue a job that does.`,
      );
    };
  }
  const { step } = own;
  Object.assign(step as object, { sql: step, sleep: step, receive: step, job: step });
  return new Proxy(ctx, { get: (_, key) => (Object.hasOwn(own, key) ? own[key] : Reflect.get(ctx, key)) });
}

/** A condition may name what is in its table's schema, as an async rule's may. */
async function onTablePath<T>({ tx, table, settings }: WriteScope, work: () => Promise<T>): Promise<T> {
  if (table.onPath) return work();
  const path = settings.search_path;
  await tx`select set_config('search_path', ${[quoteName(table.schema), path].filter(Boolean).join(", ")}, true)`;
  const result = await work();
  await tx`select set_config('search_path', ${path}, true)`;
  return result;
}

/** A rule that guards a table must not be skipped because its condition has failed, so the write fails too. */
async function findRows(scope: WriteScope, rule: SyncRule): Promise<NewAndOld | undefined> {
  const { row } = scope;
  if (rule.condition === undefined) return row.rowsFor(rule).catch(explainRefusal);
  if (rule.when === "before") await row.checkValues();
  return onTablePath(scope, () => row.rowsFor(rule)).catch((error: unknown) => {
    if (isUnreachable(error)) throw error;
    scope.announce(rule, "started");
    throw new WriteError("rejected", `The condition of rule "${rule.name}" failed: ${messageOf(error)}`);
  });
}

/** What a `before` rule has changed. It may return the whole row, with columns that take no value. */
function changesOf(returned: unknown, shown: Row, field: string): Row {
  // An empty array is what a last `ctx.sql` statement gives, in a handler with no braces.
  if (returned === undefined || returned === null || (Array.isArray(returned) && returned.length === 0))
    return {};
  if (typeof returned !== "object" || Array.isArray(returned)) {
    throw new Error(`${field}: expected an object of changed values, or nothing. Throw to refuse a write.`);
  }
  const changed = Object.entries(returned).filter(
    ([column, value]) => !isDeepStrictEqual(value, shown[column]),
  );
  return toJsonValues(Object.fromEntries(changed), field);
}

function selectFrom(row: Row | null, { select }: SyncRule): Row | null {
  return row && select
    ? Object.fromEntries(Object.entries(row).filter(([column]) => select.includes(column)))
    : row;
}

/** Runs a rule if it fires, and says whether it did. */
export async function runRule(scope: WriteScope, rule: SyncRule): Promise<boolean> {
  const { ctx, request, table, row } = scope;
  const rows = await findRows(scope, rule);
  if (!rows) return false;
  const parse = (text: string | null): Row | null => (text === null ? null : (JSON.parse(text) as Row));
  const payload = {
    table: table.name,
    op: request.op,
    new: selectFrom(parse(rows.new), rule),
    old: selectFrom(parse(rows.old), rule),
  };
  const { handler } = rule;

  ctx.signal.throwIfAborted();
  scope.announce(rule, "started");
  const checked = handler.payload ? await checkPayload(handler.payload, payload) : payload;
  const returned = await scope.timed(rule, () => handler.run(checked, contextFor(scope, rule)));
  if (rule.when === "before" && rows.new !== null) {
    const field = `What rule "${rule.name}" returned`;
    try {
      row.change(changesOf(returned, parse(rows.new) ?? {}, field), field);
    } catch (error) {
      throw new WriteError("rejected", messageOf(error));
    }
  }
  scope.announce(rule, "returned");
  await fixSettings(scope.tx, scope.settings);
  return true;
}
