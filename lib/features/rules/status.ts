import type { Queryable } from "../../../db/connection";
import { RULE_STATES } from "../../model/states";
import type { Gauge, OverviewPart } from "../../server/status-parts";

export async function gauges(sql: Queryable): Promise<Gauge[]> {
  const rows = await sql<{ state: string; count: number }[]>`
    select wanted as state, (select count(*)::int from signalbox.rule where state = wanted)
    from unnest(${RULE_STATES}::text[]) wanted`;
  return [
    { name: "rules", help: "Rules by state.", samples: rows.map(({ state, count }) => [{ state }, count]) },
  ];
}

export async function overview(sql: Queryable): Promise<OverviewPart> {
  const switchedOff = await sql<OverviewPart["switchedOff"]>`
    select 'rule' as kind, name, null as id, state, changed_by as by, changed_at as since
    from signalbox.rule where state <> 'active' order by name`;
  return { switchedOff };
}
