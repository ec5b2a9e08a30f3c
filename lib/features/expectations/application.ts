import type { Queryable } from "../../../db/connection";
import type { ConfigData } from "../../model/config/config";
import { isBuiltInTask } from "../../model/jobs/built-in";

/**
 * Stores a config as the latest of its application, and returns the application's id. Configs are of one application if they
 * share the name of a task, check-in or schedule. The caller holds the lock on publishing.
 */
export async function publishApplication(tx: Queryable, config: ConfigData): Promise<string> {
  const names = [
    ...config.tasks.flatMap(({ name }) => (isBuiltInTask(name) ? [] : `task ${name}`)),
    ...config.checkIns.map(({ name }) => `check-in ${name}`),
    ...config.schedules.map(({ name }) => `schedule ${name}`),
  ];
  const [known] = await tx<{ id: string }[]>`
    update signalbox.application set names = ${names}::text[] where id = (
      select id from signalbox.application where names && ${names}::text[] or names = ${names}::text[]
      order by (select count(*) from (select unnest(names) intersect select unnest(${names}::text[])) as shared) desc, id limit 1)
    returning id`;
  if (known) return known.id;
  const [{ id }] = await tx<[{ id: string }]>`
    insert into signalbox.application (id, names)
    select coalesce(max(id), 0) + 1, ${names}::text[] from signalbox.application returning id`;
  return id;
}
