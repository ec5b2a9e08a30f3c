import type { Sql } from "../../../db/connection";
import { selectJobs } from "../../engine/store";
import { readSavedReports } from "../../features/reports";
import type { ConfigData } from "../../model/config/config";
import { didYouMean } from "../../model/text/suggest";
import { counted } from "../../model/text/words";
import { remarksOn, type Remark } from "../toolkit/checks";

interface Orphans {
  task: string;
  jobs: number;
  subscriptions: number;
  /** By a live node that shares no task with this config, and so is another application's. */
  isServed: boolean;
}

/** Jobs, subscriptions and rules in the database that the config has no code for. */
export async function checkStoredWork(sql: Sql, { tasks, rules }: ConfigData): Promise<Remark[]> {
  const names = tasks.map((task) => task.name);
  const own = names.filter((name) => !name.startsWith("signalbox."));
  // Their table may not have been migrated yet.
  const saved = (await readSavedReports(sql).catch(() => [])).map(({ name }) => name);
  const orphans = await sql<Orphans[]>`
    select task, sum(jobs)::int as jobs, sum(subscriptions)::int as subscriptions,
      exists (select from signalbox.node where lease_until > now()
              and declares -> 'tasks' ? task and not declares -> 'tasks' ?| ${own}::text[]) as "isServed"
    from (select task, 1 as jobs, 0 as subscriptions from (${selectJobs(sql, { state: "live" })}) j
          union all select task, 0, 1 from signalbox.subscription where not declared) work
    where task <> all (${[...names, ...saved]}::text[]) and task not like 'signalbox.%'
    group by task order by task limit 50`;
  const problems = orphans
    .filter(({ isServed }) => !isServed)
    .map(({ task, jobs, subscriptions }) => {
      const users = [
        jobs && counted(jobs, "unfinished job"),
        subscriptions && counted(subscriptions, "subscription"),
      ];
      return `The config has no task "${task}", which is needed by ${users.filter(Boolean).join(" and ")}.${didYouMean(task, own)}`;
    });
  const dropped = await sql<{ name: string }[]>`
    select name from signalbox.rule where name <> all (${rules.map((rule) => rule.name)}::text[]) order by name`;
  const warnings = dropped.map(
    ({ name }) =>
      `The rule "${name}" is installed but not in the config. It fires until "signalbox migrate --prune" removes it.`,
  );
  return [
    ...remarksOn("rules", { warnings }),
    ...remarksOn("tasks", { problems, ok: "Every stored job and subscription has its task" }),
  ];
}
