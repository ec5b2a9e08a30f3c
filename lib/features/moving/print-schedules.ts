import { formatPath } from "../../model/text/format-path";
import { roundedNumberFault } from "../../model/text/json-text";
import { printable, printableJson } from "../../runtime/printable";
import { scheduleSchema } from "../subscriptions/model/config";
import type { OldSchedule } from "./source";

function faultOf(
  schedule: OldSchedule,
  tasks: ReadonlySet<string>,
  taken: ReadonlySet<string>,
): string | undefined {
  const { name, cron, timezone, task, payload = "{}", obstacle } = schedule;
  if (obstacle) return obstacle;
  const issue = scheduleSchema.safeParse({ name, cron, timezone, task }).error?.issues[0];
  if (issue) return `${formatPath(issue.path)}: ${issue.message}`;
  if (!tasks.has(task)) return `the config has no task "${task}"`;
  if (taken.has(name)) return "another schedule has its name";
  const rounded = roundedNumberFault(payload);
  return rounded && `its payload ${rounded}`;
}

function literalOf({ name, cron, timezone, task, catchUp, payload }: OldSchedule): string {
  const texts = Object.entries({ name, cron, timezone, task, catchUp }).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  return printableJson(`{ ${[...texts, ...(payload ? [`payload: ${payload}`] : [])].join(", ")} },`);
}

/** The `schedules` of a config, as its lines. One that would keep the config from loading is a comment, with the reason. */
export function printSchedules(schedules: readonly OldSchedule[], tasks: ReadonlySet<string>): string[] {
  if (schedules.length === 0) return [];
  const taken = new Set<string>();
  const lines = schedules.flatMap((schedule) => {
    const fault = faultOf(schedule, tasks, taken);
    if (!fault) taken.add(schedule.name);
    const lost = schedule.lostOptions.join(", ");
    return [
      ...(lost ? [printable(`// No equivalent on a schedule: ${lost}`)] : []),
      ...(fault ? [printable(`// Left out: ${fault}`), `// ${literalOf(schedule)}`] : [literalOf(schedule)]),
    ];
  });
  return ["schedules: [", ...lines.map((line) => `  ${line}`), "],"];
}
