import { allByIndex } from "../../../../db/by-index";
import { claimOneStatement, readClaim } from "../../store";
import type { NodeContext } from "../node-context";
import type { Worker } from "../workers/worker";
import { handOver } from "./hand-over";
import type { Lane } from "./lane";

/** Claims the first job of a lane that is in no view and under no limit, for a worker that has room. */
export async function claimLoneJob(
  context: NodeContext,
  claim: string,
  lane: Lane,
  worker: Worker,
): Promise<void> {
  const { sql, node, controls, ledger } = context;
  const claimant = { nodeId: node.id, claim, environment: controls.environment };
  const grant = { worker, count: 1, lane: { fixed: false, expectedMs: undefined } };
  worker.promised.add(grant);
  const [rows] = await allByIndex(sql, [claimOneStatement(sql, claimant, lane)]).finally(() =>
    worker.promised.delete(grant),
  );
  const jobs = readClaim(rows, claim).jobs.get(lane.id) ?? [];
  ledger.claimed(jobs);
  await handOver(context, [{ lane, grants: [grant], jobs }]);
}
