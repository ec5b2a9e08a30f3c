import { SignalboxError } from "../../model/errors";
import { WRITE_TASK } from "../../model/sync";
import type { Reruns, SyncWrites } from "../jobs";
import { isOwnStatement } from "./transaction/row-write";

const ONLY_ITS_CALLER = "is a write with sync rules. Only its caller can repeat it";

export const reruns: Reruns = {
  refusals: {
    codeOf: (sql) => sql`case when j.task = ${WRITE_TASK} then 'write' end`,
    byCode: {
      write: { label: "Writes that only their callers can repeat", message: `It ${ONLY_ITS_CALLER}.` },
    },
  },
  describe: async (_sql, { task }) => (task === WRITE_TASK ? { notEditable: ONLY_ITS_CALLER } : undefined),
  async rerun(_tx, { id, task }) {
    if (task === WRITE_TASK) throw new SignalboxError("conflict", `Job ${id} ${ONLY_ITS_CALLER}.`);
    return undefined;
  },
};

export const syncWrites: SyncWrites = {
  task: WRITE_TASK,
  isOwnStatement,
  async readActors(sql, ids) {
    const rows = await sql<{ id: string; actor: string | null }[]>`
      select job_id as id, actor from signalbox.sync_write where job_id = any (${ids}::bigint[])`;
    return new Map(rows.map(({ id, actor }) => [id, actor]));
  },
};
