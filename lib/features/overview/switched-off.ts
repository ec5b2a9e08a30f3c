import type { Queryable } from "../../../db/connection";
import type { Override } from "../../config/overrides";
import type { NodeRow } from "../nodes";
import type { SwitchedOff } from "./model";

/** The Subscriptions view lists them all. */
const LATEST_PAUSED_SUBSCRIPTIONS = 50;

function fromOverride(override: Override, nodes: readonly NodeRow[]): SwitchedOff[] {
  const { kind, name, setting, value } = override;
  const change = { name, id: null, by: override.changedBy, since: override.changedAt.toISOString() };
  if ((kind === "queue" || kind === "task") && setting === "paused" && value === true) {
    return [{ kind, state: "paused", ...change }];
  }
  const node = nodes.find((each) => each.name === name && each.state !== "lost");
  if (kind !== "node" || setting !== "runState" || !node) return [];
  if (value === "paused") return [{ kind, state: value, ...change }];
  return value === "draining"
    ? [{ kind, state: node.state === "drained" ? "drained" : value, ...change }]
    : [];
}

export async function findSwitchedOff(
  sql: Queryable,
  overrides: readonly Override[],
  nodes: readonly NodeRow[],
): Promise<SwitchedOff[]> {
  const rows = await sql<(Omit<SwitchedOff, "since"> & { since: Date | null })[]>`
    (select 'rule' as kind, name, null::int8 as id, state, changed_by as by, changed_at as since
     from signalbox.rule where state <> 'active' order by name)
    union all
    (select 'subscription', name, id, 'paused', paused_by, paused_at from signalbox.subscription
     where next_due_at is null and paused_at is not null
     order by paused_at desc limit ${LATEST_PAUSED_SUBSCRIPTIONS}::int)`;
  return [
    ...overrides.flatMap((override) => fromOverride(override, nodes)),
    ...rows.map((row) => ({ ...row, since: row.since?.toISOString() ?? null })),
  ];
}
