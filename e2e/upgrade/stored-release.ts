import { fileURLToPath } from "node:url";
import type { Sql } from "../../db/connection";
import type { ApiClient } from "../../lib/test-support/api-client";

export const RELEASES = fileURLToPath(new URL("releases", import.meta.url));
export const PASSWORD = "the password of the stored user";

export interface StoredRelease {
  config: string;
  dump: string;
  /** How many rows each table had. */
  rows: Record<string, number>;
  /** What the API said, by path, of all that does not change with time. */
  replies: Record<string, unknown>;
  token: string;
  callback: string;
  jobs: Record<"waiting" | "fanned" | "ready" | "scheduled" | "running", string> & { inSteps?: string };
}

export async function countRows(sql: Sql): Promise<Record<string, number>> {
  const tables = await sql`
    select relname as name from pg_class
    where relnamespace = 'signalbox'::regnamespace and relkind in ('r', 'p') and not relispartition order by 1`;
  const counts = tables.map(async ({ name }) => [
    name,
    (await sql`select count(*)::int from signalbox.${sql(name)}`)[0].count,
  ]);
  return Object.fromEntries(await Promise.all(counts));
}

const pick = (item: object, keys: string[]) => Object.fromEntries(keys.map((key) => [key, item[key]]));

export async function readReplies(api: ApiClient): Promise<Record<string, unknown>> {
  const replies: Record<string, unknown> = {};
  const finished = await api.get("/jobs?state=completed,failed,killed,cancelled");
  // The jobs of a flood would crowd out all others.
  const older = await api.get(
    `/jobs?ids=${Array.from({ length: 40 }, (_, n) => n + 1).join()}&state=completed,failed,killed,cancelled`,
  );
  for (const { id } of [...finished.items, ...older.items]) {
    const job = await api.get(`/jobs/${id}`);
    replies[`/jobs/${id}`] = pick(job, [
      "task",
      "queue",
      "state",
      "payload",
      "tags",
      "result",
      "error",
      "attempts",
      "lateFaults",
      "finishedAt",
    ]);
  }
  for (const path of ["/deliveries/1", "/events?name=clicked", "/audit?action=job", "/overrides"]) {
    replies[path] = await api.get(path);
  }
  const lists = {
    "/subscriptions": ["name", "cron", "timezone", "task", "destination"],
    "/calendars": ["name"],
    "/shared-schedules": ["name", "cron", "calendar", "onHoliday"],
    "/reports": ["name", "kind", "version"],
    "/rules": ["name", "state"],
    "/users": ["name", "role"],
    "/alerts/channels": ["name", "type"],
    "/findings?kind=failing-task&state=all": ["id", "kind", "openedAt"],
  };
  for (const [path, keys] of Object.entries(lists)) {
    replies[path] = { items: (await api.get(path)).items.map((item) => pick(item, keys)) };
  }
  return JSON.parse(JSON.stringify(replies));
}
