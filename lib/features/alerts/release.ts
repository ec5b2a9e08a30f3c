import { listed } from "../../model/text/words";
import type { ReleasePart } from "../../server/status-parts";

export const release: ReleasePart = {
  async preview(sql) {
    const [{ droppedAlerts, channels }] = await sql<[{ droppedAlerts: number; channels: string[] }]>`
      select count(*)::int as "droppedAlerts", array(select name from signalbox.alert_channel order by name) as channels
      from signalbox.alert where state = 'pending' and finding_id > 0`;
    const to = channels.length > 0 ? `, to ${listed(channels)}` : "";
    return { counts: { droppedAlerts }, effects: [`Guards, the heartbeat and alerts resume${to}.`] };
  },
  forgetOriginal: (tx) => tx`delete from signalbox.alert`,
};
