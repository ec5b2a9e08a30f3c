import { and, desc, eq, getTableColumns, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { alert, alertChannel, alertSettings, guardRun } from "../../../db/schema/alerts";
import type { Variable } from "../../destinations/webhook/model/secret";
import { isoTimes } from "../../model/api/iso-times";
import type { ChannelView, GuardView, HeartbeatView } from "./model/api";
import { NO_MAIL_SERVER } from "./model/config";
import { readSetup } from "./stored-settings";
import { readMissing, variablesIn, variablesOf } from "./variables";

/** Whoever has the whole of a URL can often post to it. */
function shown(url: string | Variable): string {
  if (typeof url === "object") return `$${url.env}`;
  const { origin, href } = new URL(url);
  return href === `${origin}/` ? origin : `${origin}/…`;
}

export async function listChannels(sql: Queryable): Promise<ChannelView[]> {
  const [setup, missing] = [await readSetup(sql), await readMissing(sql)];
  const db = orm(sql);
  const waiting = and(raw`${alert.state} = 'pending'`, eq(alert.channel, alertChannel.name));
  const rows = await db
    .select({ ...getTableColumns(alertChannel), pending: db.$count(alert, waiting) })
    .from(alertChannel)
    .orderBy(alertChannel.name);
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
  const [row] = await orm(sql).select().from(alertSettings);
  return {
    to: shown(heartbeat.url),
    everyMs: heartbeat.every,
    last: row?.heartbeatAt ? { at: row.heartbeatAt.toISOString(), error: row.heartbeatError } : null,
    problems: (await readMissing(sql))(variablesIn(heartbeat.url)),
  };
}

export async function listGuards(sql: Queryable): Promise<GuardView[]> {
  const { guards } = await readSetup(sql);
  const { guard, at, findingId, message, error } = guardRun;
  const runs = await orm(sql)
    .selectDistinctOn([guard], { guard, outcome: { at, findingId, message, error } })
    .from(guardRun)
    .orderBy(desc(guard), desc(at));
  return guards.map(({ name, kind, subject = null, remedy, after, coolDown }) => {
    const outcome = runs.find((run) => run.guard === name)?.outcome;
    const last = outcome ? isoTimes(outcome) : null;
    return { name, kind, subject, remedy, afterMs: after, coolDownMs: coolDown, last };
  });
}
