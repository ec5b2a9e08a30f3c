import type { Queryable } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";
import { readReportNames, toError, whyNotOwnable, type AnalystFault, type Ownable } from "./analyst-rules";

interface OwnableChange {
  stored: (Ownable & { id: string; params: string; paused: boolean }) | undefined;
  settings: Ownable & { params: string; paused: boolean };
}

/** One whose task has ceased to be a report can still be paused. */
function onlyPauses({ stored, settings }: OwnableChange): boolean {
  if (!stored || !settings.paused) return false;
  const before = new Map(Object.entries(stored));
  return Object.entries(settings).every(
    ([key, value]) => key === "paused" || JSON.stringify(value) === JSON.stringify(before.get(key)),
  );
}

function runsSomethingElse({ stored, settings }: OwnableChange): boolean {
  const runs = (each?: Ownable): string => JSON.stringify([each?.task, each?.forEach?.task, each?.secretEnv]);
  return runs(stored) !== runs(settings);
}

async function faultsOfAnalyst<Change extends OwnableChange>(
  sql: Queryable,
  changes: readonly Change[],
): Promise<Map<Change, AnalystFault>> {
  const reports = await readReportNames(sql);
  const newNames = changes.flatMap(({ stored, settings: { name } }) => (name === stored?.name ? [] : name));
  const rows = await sql<{ name: string }[]>`
    select name from signalbox.subscription where name in (select unnest(${newNames}::text[])) and not declared`;
  const taken = new Set(rows.map(({ name }) => name));
  const faults = new Map<Change, AnalystFault>();
  for (const change of changes.filter((each) => !onlyPauses(each))) {
    const { name } = change.settings;
    const fault: AnalystFault | undefined =
      name !== change.stored?.name && taken.has(name)
        ? { field: "name", message: `a subscription is already named "${name}"` }
        : whyNotOwnable(change.settings, reports);
    if (fault) faults.set(change, fault);
  }
  return faults;
}

/** Nobody may turn an analyst's subscription into one that the analyst could not have made. */
async function faultsOfOthers<Change extends OwnableChange>(
  sql: Queryable,
  changes: readonly Change[],
): Promise<Map<Change, AnalystFault>> {
  const faults = new Map<Change, AnalystFault>();
  const byId = new Map(
    changes.flatMap((each) => (each.stored && runsSomethingElse(each) ? [[each.stored.id, each]] : [])),
  );
  if (byId.size === 0) return faults;
  const owned = await sql<{ id: string }[]>`
    select subscription_id as id from signalbox.ownership where subscription_id in (select unnest(${[...byId.keys()]}::bigint[]))`;
  if (owned.length === 0) return faults;
  const reports = await readReportNames(sql);
  for (const change of owned.flatMap(({ id }) => byId.get(id) ?? [])) {
    const { field } = whyNotOwnable(change.settings, reports) ?? {};
    const limit =
      field === "destination.secret.env"
        ? "cannot use a secret from the environment"
        : "can only be of a report";
    const message = `"${change.stored?.name}" belongs to an analyst, so it ${limit}. Hand it over to nobody first`;
    if (field) faults.set(change, { field, message });
  }
  return faults;
}

/** Those of these changes that the limits on analysts forbid, each with why. */
export function analystFaults<Change extends OwnableChange>(
  sql: Queryable,
  changes: readonly Change[],
): Promise<Map<Change, AnalystFault>> {
  return analystOf(sql) === undefined ? faultsOfOthers(sql, changes) : faultsOfAnalyst(sql, changes);
}

export async function refuseAnalystFaults(sql: Queryable, changes: readonly OwnableChange[]): Promise<void> {
  const [fault] = (await analystFaults(sql, changes)).values();
  if (fault) throw toError(fault);
}

/** Gives subscriptions that have just been created to the analyst who created them, if one did. */
export async function ownCreated(tx: Queryable, changes: readonly OwnableChange[]): Promise<void> {
  const analyst = analystOf(tx);
  if (analyst === undefined) return;
  const names = changes.flatMap(({ stored, settings }) => (stored ? [] : settings.name));
  await tx`
    insert into signalbox.ownership (subscription_id, analyst)
    select id, ${analyst}::text from signalbox.subscription where name in (select unnest(${names}::text[])) and not declared`;
}
