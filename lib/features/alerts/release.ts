import { and, eq, gt } from "drizzle-orm";
import { orm } from "../../../db/orm";
import { alert, alertChannel } from "../../../db/schema/alerts";
import { listed } from "../../model/text/words";
import type { ReleasePart } from "../../server/status-parts";

export const release: ReleasePart = {
  async preview(sql) {
    const db = orm(sql);
    const droppedAlerts = await db.$count(alert, and(eq(alert.state, "pending"), gt(alert.findingId, "0")));
    const rows = await db.select({ name: alertChannel.name }).from(alertChannel).orderBy(alertChannel.name);
    const channels = rows.map(({ name }) => name);
    const to = channels.length > 0 ? `, to ${listed(channels)}` : "";
    return { counts: { droppedAlerts }, effects: [`Guards, the heartbeat and alerts resume${to}.`] };
  },
  forgetOriginal: (tx) => orm(tx).delete(alert),
};
