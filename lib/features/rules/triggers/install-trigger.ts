import type { Queryable, Sql } from "../../../../db/connection";
import { quoteName, quoteText } from "../../../../db/sql-text";
import { isSignalboxError } from "../../../model/errors";
import { RULE_OPERATIONS, type RuleOperation } from "../model/config";
import { functionName, triggerName } from "./names";
import type { ResolvedRule } from "./resolve-rule";
import { changeTriggers } from "./trigger-ddl";
import { faultOf, type TriggerHealth } from "./trigger-health";
import { triggerSettings, triggerSource } from "./trigger-source";

// The bits of pg_trigger.tgtype.
const FOR_EACH_ROW = 1;
const OPERATION_BITS: Record<RuleOperation, number> = { insert: 4, delete: 8, update: 16 };

export async function installFunction(tx: Queryable, rule: ResolvedRule): Promise<void> {
  const name = `signalbox.${functionName(rule.definition.name)}()`;
  const source = triggerSource(rule);
  const [installed] = await tx<{ source: string }[]>`
    select prosrc as source from pg_proc where oid = to_regprocedure(${name}::text)`;
  if (installed?.source !== source) {
    await tx.unsafe(`
      create or replace function ${name} returns trigger language plpgsql
        security definer ${triggerSettings(rule)} as ${quoteText(source)};
      comment on function ${name} is ${quoteText(`Signalbox rule: ${rule.definition.name}`)};
      revoke execute on function ${name} from public`);
  }
  if (rule.partitionOwner === null) return;
  const [owner] = await tx<{ mayExecute: boolean }[]>`
    select has_function_privilege(${rule.partitionOwner}::name, ${name}::text, 'execute') as "mayExecute"`;
  if (!owner?.mayExecute) {
    await tx.unsafe(`grant execute on function ${name} to ${quoteName(rule.partitionOwner)}`);
  }
}

/** The trigger goes with its function. */
export async function dropTrigger(tx: Queryable, ruleName: string): Promise<void> {
  await tx.unsafe(`drop function if exists signalbox.${functionName(ruleName)}() cascade`);
}

/** Silences the triggers of a function without locking their table, which a long read may be using. */
async function retireFunction(tx: Queryable, target: string, id: string): Promise<void> {
  await tx.unsafe(`
    alter function ${target} rename to retired_rule_${id};
    create or replace function signalbox.retired_rule_${id}() returns trigger language plpgsql
      as 'begin return null; end'`);
}

/** Only a table's owner may drop a trigger by its name, so it goes with its function. False if a table is in use. */
export async function dropRetiredTriggers(sql: Sql): Promise<boolean> {
  const retired = await sql<{ name: string }[]>`
    select proname as name from pg_proc
    where proname ~ '^retired_rule_[0-9]+$' and pronamespace = 'signalbox'::regnamespace`;
  let dropped = true;
  for (const { name } of retired) {
    await changeTriggers(sql, { patienceMs: 0 }, (tx) =>
      tx.unsafe(`drop function if exists signalbox.${name}() cascade`),
    ).catch((error: unknown) => {
      if (!isSignalboxError(error)) throw error;
      dropped = false;
    });
  }
  return dropped;
}

/** Whether making the trigger afresh would end its fault. A rule that is off may keep its trigger disabled. */
export function isRepairable(health: TriggerHealth): boolean {
  const fault = faultOf(health);
  if (fault === "trigger-disabled") return health.state !== "inactive";
  return fault === "trigger-missing" ? health.tableExists : fault !== undefined && health.owned;
}

/** Puts the trigger on the table that has the rule's table's name, unless it is there and `afresh` is false. */
export async function installTrigger(tx: Queryable, rule: ResolvedRule, afresh: boolean): Promise<void> {
  const { definition, tableId } = rule;
  const target = `signalbox.${functionName(definition.name)}()`;
  const operations = RULE_OPERATIONS.filter((operation) => definition.on.includes(operation));
  const type = operations.reduce((bits, operation) => bits | OPERATION_BITS[operation], FOR_EACH_ROW);
  const installed = await tx<{ name: string; tableId: string; functionId: string; type: number }[]>`
    select tgname as name, tgrelid::text as "tableId", tgfoid::text as "functionId", tgtype::int as type
    from pg_trigger where tgfoid = ${target}::text::regprocedure and tgparentid = 0`;

  const leftBehind = installed.find((trigger) => trigger.tableId !== tableId);
  if (leftBehind) {
    await retireFunction(tx, target, leftBehind.functionId);
    await installFunction(tx, rule);
  }
  const current = leftBehind ? undefined : installed[0];
  if (current?.type === type && !afresh) return;
  const name = quoteName(current?.name ?? triggerName(definition.name));
  // Replacing a trigger also enables it, with no need to own the table.
  await tx.unsafe(`
    create or replace trigger ${name}
    after ${operations.join(" or ")} on ${definition.table} for each row execute function ${target}`);
  // From the start, since a subscription copies its first rows as soon as it is made.
  if (rule.owned) await tx.unsafe(`alter table ${definition.table} enable always trigger ${name}`);
}
