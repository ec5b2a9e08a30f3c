import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { SignalboxError } from "../../../model/errors";
import { poll } from "../../../runtime/poll";
import { amendAudit, latestAuditId } from "../../../server/audit/amend-audit";
import { rangesOf, sizeOf } from "../../../server/plans/id-set";
import type { Call } from "../../../server/route";
import type { DeactivateRule, RuleDeactivated } from "../model/api";
import { lockRule, readRule } from "../stored-rule";
import { awaitsNodes, readDeactivated, type Deactivation } from "./read-deactivated";
import { countRuleJobs, type RuleRows } from "./rule-impact";
import { sweepLateJobs, sweepRule } from "./sweep-rule";

const WRITERS_MS = 1000;
const ANSWER_MS = 5000;

/** The first half of a deactivation. It is committed apart, so that writers stop adding to the backlog at once. */
export function switchRuleOff(
  sql: Queryable,
  name: string,
  options: DeactivateRule,
  actor: string,
  confirmed?: RuleRows,
): Promise<Deactivation> {
  const { kill, purge, hold } = options;
  return transaction(sql, async (tx) => {
    const { definition } = await lockRule(tx, name);
    if (hold && definition.when !== "async") {
      throw new SignalboxError("invalid", `hold: "${name}" is a sync rule, which has no jobs to hold.`);
    }
    const [{ at }] = await tx<[{ at: string }]>`
      update signalbox.rule
      set state = ${hold ? "held" : "inactive"}, kill = ${kill}, purge = ${purge}, changed_by = ${actor}, changed_at = now()
      where name = ${name} returning changed_at::text as at`;
    await tx`delete from signalbox.rule_plan where rule = ${name}`;
    if (confirmed) {
      await tx`
        insert into signalbox.rule_plan (rule, running, waiting)
        values (${name}, ${rangesOf(tx, confirmed.running)}, ${rangesOf(tx, confirmed.waiting)})`;
    }
    await notify(tx, "changes");
    return { name, options, actor, at, planned: confirmed !== undefined, sync: definition.when !== "async" };
  });
}

/** Gives the writes that read the old switch a moment to commit. The chore deals with any that take longer. */
async function awaitWriters(sql: Queryable, name: string): Promise<void> {
  const writers = async (): Promise<string[]> => {
    const rows = await sql<{ id: string }[]>`
      select l.virtualtransaction as id from pg_locks l, signalbox.rule r
      where r.name = ${name} and l.mode = 'RowExclusiveLock' and l.granted
        and l.database = (select oid from pg_database where datname = current_database())
        and r.definition->>'table' in (
          select format('%I.%I', n.nspname, c.relname) from pg_class c join pg_namespace n on n.oid = c.relnamespace
          where c.oid = l.relation)`;
    return rows.map((row) => row.id);
  };
  const earlier = new Set(await writers());
  if (!earlier.size) return;
  await poll(WRITERS_MS, async () => ((await writers()).some((id) => earlier.has(id)) ? undefined : true));
}

/** The second half: holds, purges and kills as the stored switch says, and waits a little for the nodes. */
export async function clearRuleJobs(sql: Sql, deactivation: Deactivation): Promise<RuleDeactivated> {
  const { name, options, planned } = deactivation;
  if (options.purge || options.hold) await awaitWriters(sql, name);
  await sweepRule(sql, name);
  await poll(ANSWER_MS, async () => {
    const rule = await readRule(sql, name);
    if (rule.state === "active") return true;
    await sweepLateJobs(sql, rule);
    return (await awaitsNodes(sql, deactivation)) ? undefined : true;
  });
  // A job that was confirmed as waiting, and had started since, has been interrupted and can now be cancelled.
  if (options.purge && options.kill && planned) await sweepRule(sql, name);
  return readDeactivated(sql, deactivation);
}

/** Both halves, with one row in the audit log. */
export async function deactivateRule(
  { sql, actor, audit }: Pick<Call, "sql" | "actor" | "audit">,
  name: string,
  options: DeactivateRule,
  confirmed?: RuleRows,
): Promise<RuleDeactivated> {
  const action = "rule.deactivate";
  const { deactivation, auditId } = await transaction(sql, async (tx) => {
    const { state } = await lockRule(tx, name);
    const counts = confirmed
      ? { running: sizeOf(confirmed.running), waiting: sizeOf(confirmed.waiting) }
      : await countRuleJobs(tx, name);
    const deactivation = await switchRuleOff(tx, name, options, actor, confirmed);
    await audit(tx, {
      action,
      target: name,
      detail: { ...options, ...counts },
      before: { state },
      after: { state: options.hold ? "held" : "inactive" },
    });
    return { deactivation, auditId: await latestAuditId(tx, action, name) };
  });
  const done = await clearRuleJobs(sql, deactivation);
  const { message, killed, cancelled, held } = done;
  await amendAudit(sql, auditId, { message, killed, cancelled, held });
  return done;
}
