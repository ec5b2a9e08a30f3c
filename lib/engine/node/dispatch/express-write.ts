import { claimWrite } from "../../../features/sync-rules";
import { FOREGROUND, WRITE_TASK } from "../../../model/sync";
import { limitsOf } from "../../store";
import type { NodeContext } from "../node-context";
import { give } from "./hand-over";

const LANE = { queue: FOREGROUND, task: WRITE_TASK };

/**
 * Someone is waiting for a write that has just been queued, so with a semaphore free and warm it is claimed in one
 * round trip. Whatever this leaves goes the way of any job with a concurrency key, which takes seven.
 */
export async function expressWrite(context: NodeContext, claim: string): Promise<void> {
  const { sql, node, controls, ledger, supervisor } = context;
  if (!controls.allows(LANE) || limitsOf(controls.settings, LANE).length > 0) return;
  const pool = supervisor.pools.find(({ name }) => name === FOREGROUND);
  const worker = pool?.staying(false).find(({ room }) => room > 0);
  if (!worker) return;
  const job = await claimWrite(sql, node.id, claim);
  if (!job) return;
  ledger.claimed([job]);
  give(context, worker, [job]);
}
