import type { Queryable } from "../../../db/connection";
import { engineHold, readIdentity, type Identity } from "../../config/identity";
import type { Count } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { counted, listed } from "../../model/words";
import type { ReleasePreview } from "./model";

const COUNT_CAP = 10_000;

export interface Names {
  /** The name that the request gives the database. */
  asked: string | undefined;
  /** That of the console or command which is asked. */
  own: string | undefined;
}

/** The nodes' name goes before the asker's own, which for a command may be that of a developer's machine. */
function nameAfter({ environment, heldEnvironments }: Identity, { asked, own }: Names): string | null {
  if (asked !== undefined) return asked;
  if (heldEnvironments.length <= 1) return heldEnvironments[0] ?? own ?? environment;
  if (own !== undefined && heldEnvironments.includes(own)) return own;
  throw new SignalboxError(
    "conflict",
    `Nodes of several environments are held: ${listed(heldEnvironments)}. Say which one the database is for: signalbox engine release --environment <name>`,
  );
}

type Work = Record<"jobs" | "deliveries" | "subscriptions" | "alerts", number> & { channels: string[] };

async function readWork(sql: Queryable): Promise<Work> {
  const limit = COUNT_CAP + 1;
  const [work] = await sql<[Work]>`
    select
      (select count(*)::int from (
        select from signalbox.job where state = 'ready'
        union all select from signalbox.job where state = 'scheduled' and not held and run_at <= now()
        union all select from signalbox.job j where node_id is not null
          and not exists (select from signalbox.node where id = j.node_id and (status ->> 'held')::boolean)
        limit ${limit}::int) counted) as jobs,
      (select count(*)::int from (select from signalbox.delivery where state = 'pending' limit ${limit}::int) counted) as deliveries,
      (select count(*)::int from (
        select from signalbox.subscription where next_due_at <= now() limit ${limit}::int) counted) as subscriptions,
      (select count(*)::int from signalbox.alert where state = 'pending' and finding_id > 0) as alerts,
      array(select name from signalbox.alert_channel order by name) as channels`;
  return work;
}

function effectsOf(preview: Omit<ReleasePreview, "effects">, channels: string[]): string[] {
  const { environment, jobs, deliveries, subscriptions, droppedAlerts } = preview;
  const some = ({ count, capped }: Count, noun: string): string => counted(count, noun, capped);
  return [
    environment.after !== environment.before &&
      `The database is named "${environment.after}"${environment.before === null ? "" : ` in place of "${environment.before}"`}.`,
    jobs.count > 0 ? `${some(jobs, "waiting job")} will start.` : "No job is waiting. New ones will start.",
    deliveries.count > 0 &&
      `Deliveries that were under way go to their real recipients, who may have had them already: ${some(deliveries, "report")}.`,
    subscriptions.count > 0
      ? `Subscriptions and schedules run again, to their real recipients. What has fallen due for ${some(subscriptions, "subscription")} is caught up, as its catchUp says.`
      : "Subscriptions and schedules run again, to their real recipients.",
    `Guards, the heartbeat and alerts resume${channels.length > 0 ? `, to ${listed(channels)}` : ""}.`,
    `Open findings close with no alert, and open anew if their cause is still there.${droppedAlerts > 0 ? ` ${counted(droppedAlerts, "unsent alert")} will be dropped.` : ""}`,
  ].filter((sentence) => sentence !== false);
}

/** What a release would do now. With nothing held, that is nothing. */
export async function previewRelease(sql: Queryable, names: Names): Promise<ReleasePreview> {
  const [identity, work] = [await readIdentity(sql), await readWork(sql)];
  const held = engineHold(identity, names.asked ?? names.own);
  const capped = (count: number): Count => ({ count: Math.min(count, COUNT_CAP), capped: count > COUNT_CAP });
  const preview = {
    held,
    environment: {
      before: identity.environment,
      after: held ? nameAfter(identity, names) : identity.environment,
    },
    jobs: capped(work.jobs),
    deliveries: capped(work.deliveries),
    subscriptions: capped(work.subscriptions),
    droppedAlerts: work.alerts,
  };
  return { ...preview, effects: held ? effectsOf(preview, work.channels) : [] };
}
