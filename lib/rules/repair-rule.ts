import type { Queryable, Sql } from "../../db/connection";
import { notify } from "../../db/notifications";
import { installRules } from "./install-rules";
import { functionName } from "./names";
import { quoteName } from "./sql-text";
import { lockRule } from "./stored-rule";
import { changeTriggers } from "./trigger-ddl";

const PATIENCE = { patienceMs: 10_000 };

/** Installs a rule's trigger as last published, and enables it wherever it is disabled. */
export async function repairRule(
  sql: Sql,
  name: string,
  record: (tx: Queryable) => Promise<void>,
): Promise<void> {
  const { definition } = await lockRule(sql, name);
  await installRules(sql, [definition], PATIENCE);
  await changeTriggers(sql, PATIENCE, async (tx, about) => {
    about(name, definition.table);
    const disabled = await tx<{ trigger: string; table: string }[]>`
      select tgname as trigger, tgrelid::regclass::text as "table" from pg_trigger
      where tgfoid = to_regprocedure(${`signalbox.${functionName(name)}()`}::text) and tgenabled not in ('O', 'A')`;
    for (const { trigger, table } of disabled)
      await tx.unsafe(`alter table ${table} enable trigger ${quoteName(trigger)}`);
    await record(tx);
    await notify(tx, "changes");
  });
}
