import { and, eq, inArray } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { alert } from "../../../db/schema/alerts";
import { readIdentity } from "../../config/identity";
import type { Settings } from "../../config/settings";
import {
  asViewersSee,
  readOpenFindings,
  toFinding,
  type FindingEvent,
  type FindingListener,
} from "../findings";
import { SEVERITIES, type Finding } from "../findings/model/api";
import { composeAlert } from "./compose";
import type { Channel } from "./model/config";
import { readSetup } from "./stored-settings";

function takes({ minSeverity, kinds }: Channel, { severity, kind }: Finding): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(minSeverity) && (kinds?.includes(kind) ?? true);
}

/**
 * Fills the outbox, in the transaction that changes the finding. A channel hears of a finding once, when it first
 * passes the channel's filters unmuted, and of its closing only if it heard of that. A restored database tells of none.
 */
export async function queueAlerts(tx: Queryable, { type, finding }: FindingEvent): Promise<void> {
  if (finding.mutedUntil) return;
  const setup = await readSetup(tx);
  const { channels } = setup;
  if (channels.length === 0 || (await readIdentity(tx)).restored) return;
  const names = channels.flatMap(({ definition }) => (takes(definition, finding) ? definition.name : []));
  const content = JSON.stringify(await composeAlert(tx, finding, setup));
  const audience =
    type === "closed"
      ? tx`select channel from signalbox.alert where finding_id = ${finding.id} and event = 'opened'`
      : tx`select unnest(${names}::text[])`;
  // The lock leaves out a channel that is being removed, whose foreign key would undo the finding's change.
  await tx`
    insert into signalbox.alert (finding_id, channel, event, content)
    select ${finding.id}::int8, name, ${type === "closed" ? "closed" : "opened"}, ${content}::text::json
    from signalbox.alert_channel where name in (${audience}) for key share
    on conflict do nothing`;
}

/**
 * Tells of open findings the channels that take them and have not heard: one that was added or changed since the
 * opening, or one that takes only the kind which a finding has since become.
 */
async function queueMissedOpenings(tx: Queryable, { engine }: Settings): Promise<void> {
  const { channels } = await readSetup(tx);
  if (channels.length === 0) return;
  const open = (await readOpenFindings(tx)).filter((row) => !row.clearingSince && !row.mutedUntil);
  const ids = open.map(({ id }) => id);
  const heard = await orm(tx)
    .select({ id: alert.findingId, channel: alert.channel })
    .from(alert)
    .where(and(inArray(alert.findingId, ids), eq(alert.event, "opened")));
  for (const finding of open.map(toFinding)) {
    const told = heard.flatMap(({ id, channel }) => (id === finding.id ? channel : []));
    const missed = channels.some(
      ({ definition }) => takes(definition, finding) && !told.includes(definition.name),
    );
    if (missed) await queueAlerts(tx, { type: "opened", finding: asViewersSee(finding, engine) });
  }
}

export const findingListener: FindingListener = { onChange: queueAlerts, afterPass: queueMissedOpenings };
