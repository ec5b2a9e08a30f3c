import type { Queryable } from "../../../db/connection";
import { destinationTarget, type Destination } from "../../model/destination";
import type { Change, Settings } from "../stored-subscription";

type Traits = Pick<Settings, "name" | "task" | "cron" | "timezone" | "params" | "destination">;

export interface Twin {
  name: string;
  sameParams: boolean;
  /** If not, the new row may be this one, under a name that a spreadsheet rewrote. */
  inFile: boolean;
}

function targetOf(destination: Destination | null): string {
  return destination ? destinationTarget(destination) : "";
}

/** From the closest likeness to the loosest. The first tells `007` from `008`, where all else is the same. */
function likenesses({ name, task, cron, timezone, destination, params }: Traits): string[] {
  const sends = JSON.stringify([task, cron, timezone, destination?.type, targetOf(destination)]);
  return [`${sends}${params} ${Number(name)}`, sends + params, sends];
}

/** For each new subscription, a stored one with the same task, schedule and destination. */
export async function findTwins<Row extends Change>(
  sql: Queryable,
  rows: readonly Row[],
): Promise<Map<Row, Twin>> {
  const twins = new Map<Row, Twin>();
  const created = rows.filter(({ stored }) => !stored);
  if (created.length === 0) return twins;
  const targets = new Set(created.map(({ settings }) => targetOf(settings.destination)));
  // `is true` makes the targets a hash table. With `= any`, 100,000 rows took 100 s.
  const sameTarget = await sql<Traits[]>`
    select name, task, cron, timezone, params::text as params, destination from signalbox.subscription
    where not declared and (target in (select unnest(${[...targets]}::text[]))) is true order by name`;

  const inFile = new Map(rows.flatMap(({ stored, settings }) => (stored ? [[stored.name, settings]] : [])));
  const alike = new Map<string, Traits>();
  const add = (traits: Traits, keys: string[]): void =>
    keys.forEach((key) => alike.has(key) || alike.set(key, traits));
  for (const each of sameTarget) if (!inFile.has(each.name)) add(each, likenesses(each));
  // A row that was copied and given other params is an ordinary way to add a subscription.
  for (const each of inFile.values()) add(each, likenesses(each).slice(1, 2));

  for (const row of created) {
    const twin = likenesses(row.settings)
      .map((key) => alike.get(key))
      .find(Boolean);
    if (!twin) continue;
    const { name, params } = twin;
    twins.set(row, { name, sameParams: params === row.settings.params, inFile: inFile.has(name) });
  }
  return twins;
}

export function describeTwin({ name, sameParams, inFile }: Twin): string {
  const likeness = `is new, but has the same task, schedule and destination as "${name}"`;
  const effect = sameParams ? ", so the report would be sent twice." : ", with other params.";
  const advice = " If a spreadsheet rewrote that name, put it back, and format the column as text.";
  return likeness + effect + (inFile ? "" : advice);
}
