import type { Queryable } from "../../../../db/connection";
import { groupBy } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import { COUNT_CAP } from "../../../server/status-parts";
import type { Gathered, Suffered } from "../model/reach";
import type { StoredFinding } from "../stored-finding";
import type { Harmed, Incident, LeftoverPart } from "./part";
import { reachOf } from "./reach";
import { LONGEST_REMEDY_MS } from "./stops";

const BATCH = COUNT_CAP + 1;
const MOST_SUFFERED = 100;
/** A closing is dated from the start of its pass, and jobs go on ending while that runs. */
const GRACE_MS = 5000;

function incidentOf(sql: Queryable, finding: StoredFinding, until: Date): Incident {
  const [reach, stops] = [reachOf(finding), finding.stops ?? []];
  const names = (wanted: string): string[] =>
    reach.jobs ? [] : reach.subjects.flatMap(({ type, name }) => (type === wanted ? name : []));
  const spans = sql`
    select by, "from", greatest(coalesce("to", "from" + ${LONGEST_REMEDY_MS}::int * interval '1 ms'),
      (select max(coalesce(finished_at, now())) from signalbox.bulk where id = any ("bulkIds"))) as "to"
    from json_to_recordset(${JSON.stringify(stops)}::text::json) as s (by text, "from" timestamptz, "to" timestamptz, "bulkIds" int8[])`;
  return {
    reach,
    tasks: names("task"),
    rules: names("rule"),
    since: new Date(reach.since),
    until: new Date(until.getTime() + GRACE_MS),
    killed: stops.flatMap(({ jobs }) => jobs),
    byRemedy: (at, by) =>
      sql`exists (select from (${spans} offset 0) span where ${at} between span."from" and span."to" ${by ? sql`and span.by = ${by}` : sql``})`,
  };
}

function tally(before: readonly Suffered[], found: readonly Harmed[]): Suffered[] {
  const all = [...before, ...found.map(({ subject, fate }) => ({ subject, fate, count: 1 }))];
  return groupBy(all, ({ subject, fate }) => `${fate} ${subject.type} ${subject.name}`)
    .map((alike) => ({ ...alike[0], count: sumOf(alike, ({ count }) => count) }))
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_SUFFERED);
}

/** The next batch of what a finding has harmed up to a moment. It writes nothing. */
export async function findHarmed(
  sql: Queryable,
  parts: readonly LeftoverPart[],
  finding: StoredFinding,
  until: Date,
): Promise<{ gathered: Gathered; rows: (Harmed & { target: string })[] }> {
  const incident = incidentOf(sql, finding, until);
  const before = finding.gathered;
  const cursors: Gathered["cursors"] = {};
  const batches = [];
  for (const part of parts.filter(({ target }) => !before || target in before.cursors)) {
    const { found, cursor } = await part.find(sql, incident, BATCH, before?.cursors[part.target]);
    if (cursor !== undefined) cursors[part.target] = cursor;
    batches.push(found.map((each) => ({ ...each, target: part.target })));
  }
  const rows = batches.flat();
  return { gathered: { suffered: tally(before?.suffered ?? [], rows), cursors }, rows };
}

/** Stores the next batch as the finding's leftovers. It is safe to run twice. */
export async function gather(
  sql: Queryable,
  parts: readonly LeftoverPart[],
  finding: StoredFinding,
  until: Date,
): Promise<Gathered> {
  const { gathered, rows } = await findHarmed(sql, parts, finding, until);
  if (rows.length === 0) return gathered;
  await sql`
    insert into signalbox.leftover (finding_id, target, id, at, under_way)
    select ${finding.id}::int8, target, id, coalesce(at, ${until}::timestamptz - interval '1 minute'), at is null
    from json_to_recordset(${JSON.stringify(rows, ["target", "id", "at"])}::text::json) as r (target text, id int8, at timestamptz)
    on conflict do nothing`;
  return gathered;
}

export function isGathering({ gathered }: StoredFinding): boolean {
  return !gathered || Object.keys(gathered.cursors).length > 0;
}
