import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import { readBacklog, type BacklogPart } from "../../engine/store";
import type { EngineState } from "../../model/api/engine-state";
import { RULE_STATES } from "../../model/states";
import { readBufferLag } from "../events";
import type { BufferLag } from "../events/model/api";
import { readOpenFindings, type StoredFinding } from "../findings";
import { readNodes, type NodeRow } from "../nodes";

/** No count reads more index entries than this, so that a scrape is cheap at any size. */
const COUNT_CAP = 100_000;

type Counts = Record<string, number>;

export interface State {
  backlog: BacklogPart[];
  nodes: NodeRow[];
  findings: StoredFinding[];
  events: BufferLag;
  engine: EngineState;
  deferred: Counts;
  rules: Counts;
  deliveries: Counts;
}

async function readCounts(sql: Queryable): Promise<Pick<State, "deferred" | "rules" | "deliveries">> {
  const count = (rows: postgres.Fragment): postgres.Fragment =>
    sql`(select count(*) from (${rows} limit ${COUNT_CAP}::int) counted)`;
  // Each has the condition and the order of a partial index, which holds the planner to it.
  const scheduled = sql`select from signalbox.job where state = 'scheduled' order by held, run_at`;
  const parked = sql`select from signalbox.job where state = 'parked' order by run_at`;
  const undelivered = sql`
    select from signalbox.delivery
    where state <> 'delivered' and state = wanted and due_at > now() - interval '1 day' order by due_at`;
  const [counts] = await sql<[Pick<State, "deferred" | "rules" | "deliveries">]>`
    select json_build_object('scheduled', ${count(scheduled)}, 'parked', ${count(parked)}) as deferred,
      (select json_object_agg(wanted, ${count(sql`select from signalbox.rule where state = wanted`)})
       from unnest(${[...RULE_STATES]}::text[]) wanted) as rules,
      (select json_object_agg(wanted, ${count(undelivered)})
       from unnest(array['pending', 'failed', 'missed']) wanted) as deliveries`;
  return counts;
}

export async function readState(sql: Queryable, settings: Settings, engine: EngineState): Promise<State> {
  const [backlog, nodes, findings, events, counts] = await Promise.all([
    readBacklog(sql),
    readNodes(sql),
    readOpenFindings(sql),
    readBufferLag(sql, settings),
    readCounts(sql),
  ]);
  return { backlog, nodes, findings, events, engine, ...counts };
}
