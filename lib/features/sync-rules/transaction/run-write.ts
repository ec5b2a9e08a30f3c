import { byIndex } from "../../../../db/by-index";
import { hasOwnLevel, transaction, type Queryable, type Sql } from "../../../../db/connection";
import { isUnreachable } from "../../../../db/faults";
import type { Config } from "../../../model/config/config";
import { messageOf } from "../../../model/errors";
import { LIMITS } from "../../../model/limits";
import { WRITE_TASK, WriteError } from "../../../model/sync";
import { explainRefusal, RowWrite } from "./row-write";
import { runRule, type SyncRule, type WriteScope } from "./run-rule";
import { fixSettings } from "./session-settings";
import { readTable } from "./table";

// From the mark to the commit, the end of the write's job waits for this transaction.
const MARKED_IDLE_MS = "5000";

/** It takes no lock: the caller must be able to give up, and the job to end, whatever the rules go on to do. */
async function checkWanted(tx: Queryable, id: string): Promise<void> {
  const [write] = await tx<{ wanted: boolean }[]>`
    select start_by > clock_timestamp() and result is null as wanted, set_config('signalbox.write', ${id}, true)
    from signalbox.sync_write where job_id = ${id}::text::bigint`;
  if (!write) throw new WriteError("invalid", `${WRITE_TASK} runs only for box.write and POST /records`);
  if (!write.wanted) throw new WriteError("unavailable", "The write did not start before its deadline.");
}

/**
 * Above `read committed`, the write's transaction must meet no change of its row, and read as little of the table as
 * it can: either could fail it with a conflict that is none of the application's. So the check comes before it.
 */
function seal(sql: Sql, id: string): Promise<void> {
  return transaction(sql, async (tx) => {
    await tx`update signalbox.sync_write set sealed = true where job_id = ${id}::text::bigint`;
    await checkWanted(tx, id);
  });
}

async function markDone(tx: Queryable, id: string, result: string, sealed: boolean): Promise<void> {
  const mark = tx`
    update signalbox.sync_write set result = ${result}
    where job_id = ${id}::text::bigint and result is null and current_setting('signalbox.write', true) = ${id}::text
    returning pg_notify('signalbox_writes', caller),
      set_config('idle_in_transaction_session_timeout', ${MARKED_IDLE_MS}, true)`;
  const [marked] = await (sealed ? byIndex(tx, mark) : mark);
  const why = "its job has been ended, or a rule ended its transaction";
  if (!marked) throw new WriteError("conflict", `The write cannot commit: ${why}.`);
}

/** After a rule's own COMMIT or ROLLBACK, the write would be stored at once, whatever came after it. */
async function checkOpen(tx: Queryable, id: string): Promise<void> {
  const open = await tx`select where current_setting('signalbox.write', true) = ${id}::text`;
  if (open.length === 0)
    throw new WriteError("conflict", "The write cannot go on: a rule ended its transaction.");
}

/** The record as JSON text. Rules run in the config's order. */
async function applyRules(scope: WriteScope, rules: readonly SyncRule[]): Promise<string> {
  const { row, request } = scope;
  const at = (when: SyncRule["when"]): SyncRule[] =>
    rules.filter((rule) => rule.when === when && rule.on.includes(request.op));
  await row.lock();
  if (at("before").length > 0) await row.fillDefaults();
  let changed = false;
  for (const rule of at("before")) changed = (await runRule(scope, rule)) || changed;
  if (changed) await checkOpen(scope.tx, scope.ctx.job.id);
  const record = await row.store();
  let fired = false;
  for (const rule of at("after")) fired = (await runRule(scope, rule)) || fired;
  return (fired && (await row.reread())) || record;
}

type WriteJob = Pick<WriteScope, "request" | "ctx" | "announce" | "timed">;

/** What a worker of the foreground pool does with a write. */
export async function runWrite(
  config: Config,
  sql: Sql,
  { request, ctx, announce, timed }: WriteJob,
): Promise<unknown> {
  const declared = config.rules.flatMap((rule): SyncRule[] => {
    const handler = config.tasks.find((task) => task.name === rule.task);
    return handler && rule.when !== "async" ? [{ ...rule, handler }] : [];
  });

  const { id } = ctx.job;
  const sealed = hasOwnLevel(sql);
  let inRule = false;
  let body: Promise<string> | undefined;
  const tell: typeof announce = (rule, phase) => {
    inRule = phase === "started";
    announce(rule, phase);
  };

  async function write(tx: Queryable): Promise<string> {
    const [settings, , table] = await Promise.all([
      fixSettings(tx),
      sealed ? tx`select set_config('signalbox.write', ${id}, true)` : checkWanted(tx, id),
      readTable(tx, request.table),
    ]);
    const rules = declared.filter((rule) => table.rules.includes(rule.name));
    if (rules.length === 0) {
      const why = "A deploy is under way, or the rules have left the config and are still to be removed";
      throw new WriteError("unavailable", `The node's config has no sync rule on ${table.name}. ${why}.`);
    }
    const row = new RowWrite(tx, table, request);
    const scope = { tx, ctx, request, table, row, settings, announce: tell, timed };
    const result = `{"record":${await applyRules(scope, rules)}}`;
    ctx.signal.throwIfAborted();
    await markDone(tx, id, result, sealed);
    return result;
  }

  try {
    if (sealed) await seal(sql, id);
    const result = await sql.begin((tx) => (body = write(tx)));
    // A result that is past the limit reaches history from the mark, and not through the node.
    return result.length * 3 > LIMITS.payloadBytes ? undefined : (JSON.parse(result) as unknown);
  } catch (error) {
    // A lost connection ends `begin` at once. The semaphore is not free until the rule has noticed.
    const thrown = await body?.then(
      () => undefined,
      (cause: unknown) => ({ cause }),
    );
    if (inRule && thrown?.cause === error && !lostConnection(error)) throw error;
    if (!isUnreachable(error)) return explainRefusal(error);
    const message = `The write lost its connection to the database: ${messageOf(error)}`;
    throw Object.assign(new WriteError("unavailable", message), body && { cause: error });
  }
}

/** The driver's own word for it. A rule's failed `fetch` has the system's, and is the rule's error. */
function lostConnection(error: unknown): boolean {
  return isUnreachable(error) && !/^E[A-Z]+$/.test(String((error as { code?: unknown }).code));
}
