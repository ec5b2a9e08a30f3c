// For tests that play a node's part by hand.
import { allByIndex } from "../../db/by-index";
import type { Queryable } from "../../db/connection";
import {
  claimStatement,
  readClaim,
  type Claimant,
  type ClaimedJob,
  type LaneClaim,
  type Limit,
} from "../engine/store";
import { FRONT } from "../engine/store/claim/lanes";

export async function addNode(sql: Queryable, id = "1", name = "n"): Promise<void> {
  await sql`
    insert into signalbox.node (id, name, host, pid, version, code_version, state, lease_until, declares, status)
    values (${id}::bigint, ${name}, 'h', 1, '', 'r1', 'running', now() + '1 h', '{"tasks": [], "queues": {}}',
      '{"workers": [], "pools": []}')`;
}

export async function claimJobs(
  sql: Queryable,
  claimant: Claimant,
  lanes: readonly (Partial<LaneClaim> & Pick<LaneClaim, "task" | "count">)[],
  limits: readonly Limit[] = [],
): Promise<ClaimedJob[]> {
  const usual = { queue: "default", worstPriority: 2 ** 31 - 1, head: FRONT, batched: true, limits: [] };
  const [rows] = await allByIndex(sql, [
    claimStatement(
      sql,
      claimant,
      lanes.map((lane) => ({ ...usual, ...lane })),
      limits,
    ),
  ]);
  return [...readClaim(rows, claimant.claim).jobs.values()].flat();
}

export function payloadOf({ payloads, payloadFrom, payloadTo }: ClaimedJob): unknown {
  return JSON.parse(payloads.toString("utf8", payloadFrom, payloadTo));
}
