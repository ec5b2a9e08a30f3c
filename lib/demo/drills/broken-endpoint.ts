import { runNow } from "../../subscriptions/run-by-hand";
import { upsertSubscription } from "../../subscriptions/save-subscription";
import { FINANCE_PATH, financeFeed } from "../subscriptions";
import type { Drill } from "./drill";

export const brokenEndpoint: Drill = {
  name: "broken-endpoint",
  title: "Broken endpoint",
  summary: "The webhook that takes “SLA figures for Finance” starts to answer 403.",
  watch: "One delivery fails at once and three more a minute, each with the receiver's answer as its cause.",
  cure: "Mend the endpoint first, then rerun the deliveries from the finding.",
  view: { label: "Deliveries", path: "/deliveries?state=failed" },
  async start({ sql, web, actor }): Promise<void> {
    // Someone may have edited or deleted it.
    const { id } = await upsertSubscription(sql, financeFeed(web.url), actor);
    await runNow(sql, id);
    web.broken.add(FINANCE_PATH);
  },
  status: async ({ web }) => (web.broken.has(FINANCE_PATH) ? "Answering 403" : null),
  mend: { label: "Mend endpoint", run: ({ web }) => void web.broken.delete(FINANCE_PATH) },
};
