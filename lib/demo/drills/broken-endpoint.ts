import { and, eq } from "drizzle-orm";
import { orm } from "../../../db/orm";
import { subscription as s } from "../../../db/schema/subscriptions";
import { createSubscription, runNow } from "../../features/subscriptions";
import { SignalboxError } from "../../model/errors";
import { FINANCE_PATH, financeFeed } from "../subscriptions";
import type { Drill, DrillContext } from "./drill";
import { pausedError } from "./prepare";

/** The subscription's id. It is made again if it has been deleted, and otherwise taken as its editors left it. */
async function findFeed({ sql, web, actor, audit, tell }: DrillContext): Promise<string> {
  const [feed, url] = [financeFeed(web.url), web.url + FINANCE_PATH];
  const [stored] = await orm(sql)
    .select({ id: s.id, target: s.target, pausedAt: s.pausedAt })
    .from(s)
    .where(and(eq(s.name, feed.name), eq(s.declared, false)));
  if (stored?.pausedAt) throw pausedError(`“${feed.name}”`);
  if (stored && stored.target !== url)
    throw new SignalboxError(
      "conflict",
      `“${feed.name}” no longer goes to ${url}. Set that URL again, or delete the subscription.`,
    );
  if (stored) return stored.id;
  const { id, name } = await createSubscription(sql, feed, actor);
  await audit(sql, { action: "subscription.create", target: id, detail: { name } });
  tell(`“${name}” had been deleted, and is back.`);
  return id;
}

export const brokenEndpoint: Drill = {
  name: "broken-endpoint",
  title: "Broken endpoint",
  summary: "The webhook that takes “SLA figures for Finance” starts to answer 403.",
  watch: "One delivery fails at once and three more a minute, each with the receiver's answer as its cause.",
  cure: "Mend the endpoint first, then rerun the deliveries from the finding.",
  view: { label: "Deliveries", path: "/deliveries?state=failed" },
  async start(context): Promise<void> {
    const { sql, web } = context;
    await runNow(sql, await findFeed(context));
    web.broken.add(FINANCE_PATH);
  },
  status: async ({ web }) => (web.broken.has(FINANCE_PATH) ? "Answering 403" : null),
  mend: { label: "Mend endpoint", run: ({ web }) => void web.broken.delete(FINANCE_PATH) },
};
