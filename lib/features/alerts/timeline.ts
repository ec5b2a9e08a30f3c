import { eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { alert } from "../../../db/schema/alerts";
import type { Happening } from "../findings";

const OUTCOMES = { pending: "has yet to be sent", sent: "was sent", failed: "could not be sent" };

/** Each alert is dated from when it was queued. */
export async function findingTimeline(sql: Queryable, findingId: string): Promise<Happening[]> {
  const { createdAt, event, channel, state } = alert;
  const alerts = await orm(sql)
    .select({ createdAt, event, channel, state })
    .from(alert)
    .where(eq(alert.findingId, findingId))
    .orderBy(alert.id);
  return alerts.map(({ createdAt, event, channel, state }) => ({
    at: createdAt.toISOString(),
    text: `The ${event === "opened" ? "opening" : "closing"} alert to ${channel} ${OUTCOMES[state]}.`,
  }));
}
