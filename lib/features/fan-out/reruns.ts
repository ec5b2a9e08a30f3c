import type { Reruns } from "../jobs";
import { rerunItems } from "./rerun-targets";

const RESUMES = "Its target resumes at this stage, in a new job, and goes on through the later stages.";
const STARTS_AFRESH =
  "It starts afresh as a new job, with every target, those that completed too. To resume instead, use Rerun failed targets on its page.";

/** Rerunning a failed work item resumes its target, so that the later stages follow. */
export const reruns: Reruns = {
  async describe(sql, { id, parentId, deliveryId }) {
    if (deliveryId !== null) return undefined;
    const [item] = await sql<{ resumes: boolean; standInId: string | null }[]>`
      select not f.reports and w.state in ('failed', 'killed') as resumes, w.rerun_job_id as "standInId"
      from signalbox.fan_out f join signalbox.work_item w on w.fan_out_id = f.id
      where f.job_id = ${parentId}::int8 and w.job_id = ${id}::int8`;
    const notes = item && {
      notEditable: "is a work item, whose payload comes from its fan-out. Rerun it as it is",
    };
    if (item?.resumes) return { ...notes, effect: RESUMES, standInId: item.standInId };
    const settled = await sql`select from signalbox.fan_out where job_id = ${id}::int8 and state = 'settled'`;
    return settled.length > 0 ? { ...notes, effect: STARTS_AFRESH } : notes;
  },

  rerun: async (tx, { id }) => (await rerunItems(tx, [id])).get(id),

  async rerunMany(tx, ids) {
    const resumed = await rerunItems(tx, ids);
    const created = [...resumed.values()].filter((rerun) => rerun.created).length;
    return { taken: [...resumed.keys()], created };
  },
};
