import { createHash } from "node:crypto";
import type { Queryable } from "../../../db/connection";
import type { WriteOutage } from "../../../db/watch-writes";
import type { HoldState } from "../../config/watch-hold";
import { formatDuration } from "../../model/duration";
import { UNWRITABLE } from "../../model/unwritable";
import { composeNotice } from "./compose";
import type { Alert } from "./model/api";
import type { Setup } from "./stored-settings";

// The alerts that are about the database itself. Every channel gets them, since in these states it hears of nothing else.

function digest(parts: unknown[]): Buffer {
  return createHash("sha256").update(JSON.stringify(parts)).digest();
}

/** A UUID that every process arrives at without asking another. */
export function messageIdOf(outage: WriteOutage, type: Alert["type"], channel: string): string {
  const hex = digest([outage.id, type, channel]).toString("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

export function composeUnwritable({ cause, since }: WriteOutage, setup: Setup): Alert {
  const title = `Critical: ${cause === "disk-full" ? "The database's disk is full" : "The database is read-only"}`;
  const text = `${UNWRITABLE[cause]} Until then enqueues fail, jobs wait, and no heartbeat is sent.`;
  return { ...composeNotice("database.unwritable", title, text, setup), timestamp: since.toISOString() };
}

export function composeWritable({ since }: WriteOutage, setup: Setup): Alert {
  const text = `This is over, after ${formatDuration(Date.now() - since.getTime())}.`;
  return composeNotice("database.writable", "Resolved: The database takes writes again", text, setup);
}

/** Stands for a finding's id in the outbox, whose unique key then has the alert of one hold go once. No finding's is negative. */
export function holdAlertKey({ hold, identity, environment }: HoldState): string {
  const names = hold?.cause === "environment" ? [identity.environment, environment] : [];
  return String(-1 - digest([identity.mark, ...names]).readUIntBE(0, 6));
}

export async function queueHoldAlert(sql: Queryable, state: HoldState, setup: Setup): Promise<void> {
  const { hold, environment } = state;
  const restored = hold?.cause === "restored";
  const title = restored ? "Critical: A restored database is held" : "Critical: A process is held";
  const text = `${hold?.reason} ${restored ? "The engine is" : `Processes of "${environment}" are`} held: no job or delivery starts there, and no other alert or heartbeat is sent.`;
  const notes = ['If the work should go on, release it in the console or with "signalbox engine release".'];
  const alert: Alert = { ...composeNotice("engine.held", title, text, setup), environment, notes };
  await sql`
    insert into signalbox.alert (finding_id, channel, event, content)
    select ${holdAlertKey(state)}::int8, name, 'opened', ${JSON.stringify(alert)}::text::json
    from signalbox.alert_channel for key share
    on conflict do nothing`;
}
