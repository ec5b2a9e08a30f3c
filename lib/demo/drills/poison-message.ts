import { countJobs, enqueueJobs } from "../../engine/store";
import { counted } from "../../model/text/words";
import type { Drill } from "./drill";
import { refusePaused } from "./prepare";

const TASK = "update-account";
const TENANT = 7;
const BEHIND = 20;
const OTHER_TENANTS = 100;

export const poisonMessage: Drill = {
  name: "poison-message",
  title: "Poison message",
  summary: "One update for tenant 7 has a payload that its task cannot read, and 20 more follow it.",
  watch:
    "100 other tenants' updates go through at once. Those of tenant 7 run in order, so they wait for its retries.",
  cure: "Set the job aside from its finding. The 20 then run, and it stays in History to be edited and rerun.",
  view: { label: "Triggers", path: `/triggers?task=${TASK}` },
  async start(context): Promise<void> {
    await refusePaused(context, { task: [TASK], queue: ["default"] });
    const update = (tenant: number): object => ({ tenant, contact: { phone: "020 7946 0000" } });
    const payloads = [
      { tenant: TENANT },
      ...Array.from({ length: BEHIND }, () => update(TENANT)),
      ...Array.from({ length: OTHER_TENANTS }, (_, index) => update(TENANT + 1 + index)),
    ];
    await enqueueJobs(
      context.sql,
      payloads.map((payload) => ({ task: TASK, payload })),
    );
  },
  async status({ sql }): Promise<string | null> {
    const left = await countJobs(sql, { state: "live", task: TASK });
    return left > 0 ? `${counted(left, "update")} unfinished` : null;
  },
};
