import type { Queryable } from "../../../../db/connection";
import type { Variable } from "../../../destinations/webhook/model/secret";
import type { ChannelView, GuardView, HeartbeatView } from "../model/api";
import { NO_MAIL_SERVER, type Channel } from "../model/config";
import { readSetup } from "../stored-settings";
import { readMissing, variablesIn, variablesOf } from "../variables";

interface ChannelRow {
  definition: Channel;
  addedBy: string | null;
  addedAt: Date;
  triedAt: Date | null;
  error: string | null;
  pending: number;
}

/** Whoever has the whole of a URL can often post to it. */
function shown(url: string | Variable): string {
  if (typeof url === "object") return `$${url.env}`;
  const { origin, href } = new URL(url);
  return href === `${origin}/` ? origin : `${origin}/…`;
}

export async function listChannels(sql: Queryable): Promise<ChannelView[]> {
  const [setup, missing] = [await readSetup(sql), await readMissing(sql)];
  const rows = await sql<ChannelRow[]>`
    select definition, added_by as "addedBy", added_at as "addedAt", tried_at as "triedAt", error,
      (select count(*)::int from signalbox.alert where state = 'pending' and channel = c.name) as pending
    from signalbox.alert_channel c order by name`;
  return rows.map(({ definition: channel, addedBy, addedAt, triedAt, error, pending }) => ({
    name: channel.name,
    type: channel.type,
    to: channel.type === "email" ? [channel.to].flat().join(", ") : shown(channel.url),
    signed: channel.type === "webhook" && channel.secret !== undefined,
    minSeverity: channel.minSeverity,
    kinds: channel.kinds ?? null,
    added: addedBy === null ? null : { by: addedBy, at: addedAt.toISOString() },
    last: triedAt && { at: triedAt.toISOString(), error },
    pending,
    problems:
      channel.type === "email" && !setup.smtp ? [NO_MAIL_SERVER] : missing(variablesOf(channel, setup)),
  }));
}

export async function getHeartbeat(sql: Queryable): Promise<HeartbeatView> {
  const { heartbeat } = await readSetup(sql);
  if (!heartbeat) return { to: null, everyMs: null, last: null, problems: [] };
  const [{ at, error }] = await sql<[{ at: Date | null; error: string | null }]>`
    select heartbeat_at as at, heartbeat_error as error from signalbox.alert_settings`;
  return {
    to: shown(heartbeat.url),
    everyMs: heartbeat.every,
    last: at && { at: at.toISOString(), error },
    problems: (await readMissing(sql))(variablesIn(heartbeat.url)),
  };
}

export async function listGuards(sql: Queryable): Promise<GuardView[]> {
  const { guards } = await readSetup(sql);
  const runs = await sql<
    { name: string; at: Date; findingId: string; message: string | null; error: string | null }[]
  >`
    select name, at, finding_id as "findingId", message, error
    from unnest(${guards.map(({ name }) => name)}::text[]) name,
      lateral (select * from signalbox.guard_run where guard = name order by at desc limit 1) latest`;
  return guards.map(({ name, kind, subject = null, remedy, after, coolDown }) => {
    const run = runs.find((each) => each.name === name);
    const last = run && {
      at: run.at.toISOString(),
      findingId: run.findingId,
      message: run.message,
      error: run.error,
    };
    return { name, kind, subject, remedy, afterMs: after, coolDownMs: coolDown, last: last ?? null };
  });
}
