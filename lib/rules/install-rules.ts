import type { Queryable, Sql } from "../../db/connection";
import { notify } from "../../db/notifications";
import { RULE_OPERATIONS, type RuleDefinition, type RuleOperation } from "../model/config-rules";
import { functionName, triggerName } from "./names";
import { resolveRule, type ResolvedRule } from "./resolve-rule";
import { quoteName, quoteText } from "./sql-text";
import { changeTriggers, type DdlOptions } from "./trigger-ddl";
import { triggerSource } from "./trigger-source";

// The bits of pg_trigger.tgtype.
const FOR_EACH_ROW = 1;
const OPERATION_BITS: Record<RuleOperation, number> = { insert: 4, delete: 8, update: 16 };

async function installFunction(tx: Queryable, rule: ResolvedRule): Promise<void> {
  const name = `signalbox.${functionName(rule.definition.name)}()`;
  const source = triggerSource(rule);
  const [installed] = await tx<{ source: string }[]>`
    select prosrc as source from pg_proc where oid = to_regprocedure(${name}::text)`;
  if (installed?.source !== source) {
    await tx.unsafe(`
      create or replace function ${name} returns trigger language plpgsql
        security definer set search_path = ${rule.searchPath} as ${quoteText(source)};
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

async function installTrigger(tx: Queryable, rule: ResolvedRule): Promise<void> {
  const { definition, tableId } = rule;
  const target = `signalbox.${functionName(definition.name)}()`;
  const operations = RULE_OPERATIONS.filter((operation) => definition.on.includes(operation));
  const type = operations.reduce((bits, operation) => bits | OPERATION_BITS[operation], FOR_EACH_ROW);
  const installed = await tx<{ name: string; tableId: string; type: number }[]>`
    select tgname as name, tgrelid::text as "tableId", tgtype::int as type
    from pg_trigger where tgfoid = ${target}::text::regprocedure and tgparentid = 0`;

  const hasMoved = installed.some((trigger) => trigger.tableId !== tableId);
  if (hasMoved) {
    // Only a table's owner may drop a trigger by its name.
    await dropTrigger(tx, rule);
    await installFunction(tx, rule);
  }
  const current = hasMoved ? undefined : installed[0];
  if (current?.type === type) return;
  await tx.unsafe(`
    create or replace trigger ${quoteName(current?.name ?? triggerName(definition.name))}
    after ${operations.join(" or ")} on ${definition.table} for each row execute function ${target}`);
}

/** A sync rule has no trigger, but may have been an async one. */
async function dropTrigger(tx: Queryable, { definition }: ResolvedRule): Promise<void> {
  await tx.unsafe(`drop function if exists signalbox.${functionName(definition.name)}() cascade`);
}

/** Leaves the switch alone. Errors of an earlier definition say nothing about this one, so they go. */
async function storeDefinition(tx: Queryable, definition: RuleDefinition): Promise<void> {
  const json = JSON.stringify(definition);
  // Looking first keeps a start with no change from waiting on a rule that is being switched.
  const same = await tx`
    select from signalbox.rule where name = ${definition.name} and definition = ${json}::text::jsonb`;
  if (same.length) return;
  await tx`
    insert into signalbox.rule (name, definition) values (${definition.name}, ${json}::text::jsonb)
    on conflict (name) do update set definition = excluded.definition`;
  await tx`delete from signalbox.rule_error where rule = ${definition.name}`;
  await notify(tx, "changes");
}

/**
 * Brings the triggers of these rules up to date, all or none. It runs DDL only where something has changed,
 * and removes no rule: the caller may be the older node in a deploy.
 */
export async function installRules(
  sql: Sql,
  rules: readonly RuleDefinition[],
  options: Partial<DdlOptions> = {},
): Promise<void> {
  if (!rules.length) return;
  await changeTriggers(sql, { patienceMs: 120_000, ...options }, async (tx, about) => {
    const resolved: ResolvedRule[] = [];
    for (const rule of rules) {
      about(rule.name, rule.table);
      resolved.push(await resolveRule(tx, rule));
    }
    for (const rule of resolved) {
      about(rule.definition.name, rule.definition.table);
      await storeDefinition(tx, rule.definition);
      if (rule.definition.when === "async") await installFunction(tx, rule);
    }
    // Last, since from here to the commit the tables' writers wait.
    for (const rule of resolved) {
      about(rule.definition.name, rule.definition.table);
      await (rule.definition.when === "async" ? installTrigger(tx, rule) : dropTrigger(tx, rule));
    }
  });
}
