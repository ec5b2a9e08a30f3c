import type { Sql } from "../../db/connection";
import { countJobs } from "../engine/store";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { newIncident, openIncident } from "./incidents";
import type { Portal } from "./outside/portal";

const MEAN_PAUSE_MS = 1500;
const PORTAL_SHARE = 0.25;
const KEPT_INCIDENTS = 500;
/** With a queue paused or a rule held overnight, the callers give up here. */
const MOST_UNFINISHED_JOBS = 1000;
/** The more incidents are open, the likelier one is resolved, so about this many stay open. */
const USUALLY_OPEN = 15;

/** One step of the desk's day, by plain SQL, as its application would write. Some incidents come from the portal. */
export async function stepTraffic(sql: Sql, portal?: Portal): Promise<void> {
  if ((await countJobs(sql, { state: "live", limit: MOST_UNFINISHED_JOBS + 1 })) > MOST_UNFINISHED_JOBS)
    return;
  if (portal && Math.random() < PORTAL_SHARE) portal.openIncident("portal", newIncident());
  else await openIncident(sql);
  await sql`
    update incident set state = 'resolved', resolved_at = now()
    where state = 'assigned' and random() < 1.0 / ${USUALLY_OPEN}::integer`;
  await sql`
    delete from incident where id <= (select id from incident order by id desc offset ${KEPT_INCIDENTS}::integer limit 1)`;
}

export function startTraffic(sql: Sql, portal: Portal, log: Log): Service {
  return startLoop({
    name: "write to the incident table",
    intervalMs: MEAN_PAUSE_MS,
    log,
    async pass(): Promise<number> {
      await stepTraffic(sql, portal);
      return 2 * MEAN_PAUSE_MS * Math.random();
    },
  });
}
