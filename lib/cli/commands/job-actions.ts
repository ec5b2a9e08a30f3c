import type { JobStateReply } from "../../features/jobs/model/jobs";
import { counted } from "../../model/words";
import type { JobAction } from "../../server/bulk/model/api";
import { numberOf } from "../flags";
import { withApi, type ApiFlags } from "../local-api";
import { printReply } from "../print";
import { actInBulk, onlyId, type BulkFlags } from "./bulk";

const STOPS = {
  kill: { done: "Killed", pending: "will be killed when its node answers, or is rescued" },
  cancel: { done: "Cancelled", pending: "will be cancelled when its node gives it back" },
};

export function act(action: JobAction, ids: string[], flags: BulkFlags): Promise<void> {
  const id = onlyId("jobs", ids, flags);
  if (id === undefined) return actInBulk({ target: "jobs", action }, ids, flags);
  return withApi(flags, async (api) => {
    const response = await api.send(`POST /jobs/:id/${action}`, { params: { id } });
    printReply(flags, (await response.json()) as JobStateReply, (reply) => {
      if (action === "rerun") return [`Job ${id} runs again as job ${reply.id}`];
      const { done, pending } = STOPS[action];
      const below = reply.workItems ? `, and killed ${counted(reply.workItems, "running work item")}` : "";
      return [response.status === 202 ? `Job ${id} ${pending}` : `${done} job ${id}${below}`];
    });
  });
}

export function makeDue(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const reply = await api.call<JobStateReply>("POST /jobs/:id/run-now", { params: { id } });
    printReply(flags, reply, () => [`Job ${id} is due now`]);
  });
}

export function prioritise(id: string, text: string, flags: ApiFlags): Promise<void> {
  const body = { priority: numberOf(text) };
  return withApi(flags, async (api) => {
    const reply = await api.call<JobStateReply>("PATCH /jobs/:id", { params: { id }, body });
    printReply(flags, reply, () => [`Job ${id} has priority ${body.priority}`]);
  });
}
