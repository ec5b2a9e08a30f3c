import type { Log } from "../lib/runtime/logger";
import { startLoop } from "../lib/runtime/loop";
import type { Service } from "../lib/runtime/service";
import type { Queryable, Sql } from "./connection";
import { openPool } from "./session/open-pool";

const CHANNEL = "signalbox";

/**
 * `jobs`: work is ready. `scheduled`: a job waits for a later time. `commands`: a kill or a stack is asked for.
 * `settings`: the catalogue or an override. `schedules`: a subscription. `fan-outs`: one can move on.
 * `steps`: a message has come, or a wait has ended. `writes`: a write with sync rules is queued.
 * `changes`: anything else that a console shows. A topic may be followed by a space and a detail.
 */
export const TOPICS = [
  "jobs",
  "scheduled",
  "commands",
  "settings",
  "schedules",
  "fan-outs",
  "steps",
  "writes",
  "changes",
] as const;
export type Topic = (typeof TOPICS)[number];

/** Notifications only hasten: whoever listens also polls. Inside a transaction, it is sent at the commit. */
export async function notify(sql: Queryable, topic: Topic): Promise<void> {
  await sql`select pg_notify(${CHANNEL}, ${topic})`;
}

const PROBE_SECONDS = 3;

/**
 * Listens on a connection of its own. The probe is the LISTEN itself, sent again: a connection that has gone
 * silent fails it and is replaced. After each connect every topic is reported, to catch up on what was missed.
 */
export function listen(url: string, onTopic: (topic: Topic, detail?: string) => void, log: Log): Service {
  let sql: Sql | undefined;
  let listening = false;

  async function close(): Promise<void> {
    const old = sql;
    sql = undefined;
    listening = false;
    await old?.end({ timeout: 0 });
  }

  const loop = startLoop({
    name: "listen for notifications",
    intervalMs: PROBE_SECONDS * 1000,
    log,
    async pass(): Promise<void> {
      const options = {
        max: 1,
        max_lifetime: null,
        connect_timeout: PROBE_SECONDS,
        query_timeout: PROBE_SECONDS,
        cancel_timeout: 1,
        fetch_types: false,
        onnotify: (_channel: string, text: string): void => {
          const [topic = ""] = text.split(" ", 1);
          onTopic(topic as Topic, text.slice(topic.length + 1) || undefined);
        },
        onclose: (): void => void (listening = false),
      };
      sql ??= openPool(url, "engine", "signalbox listener", options);
      try {
        await sql.unsafe(`listen ${CHANNEL}`);
      } catch (error) {
        await close();
        throw error;
      }
      if (!listening) TOPICS.forEach((topic) => onTopic(topic));
      listening = true;
    },
  });

  return {
    async stop(): Promise<void> {
      await Promise.all([loop.stop(), close()]);
      await close();
    },
  };
}
