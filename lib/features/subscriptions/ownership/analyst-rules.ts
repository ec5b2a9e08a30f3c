import type { Queryable } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";
import { SignalboxError } from "../../../model/errors";
import { didYouMean } from "../../../model/text/suggest";

/** The settings that decide whether an analyst may have a subscription. */
export interface Ownable {
  name: string;
  task: string;
  forEach: { task: string } | null;
  secretEnv: string | null;
}

export interface AnalystFault {
  field: "name" | "task" | "forEach.task" | "destination.secret.env";
  message: string;
}

/** All that an analyst may subscribe to. */
export async function readReportNames(sql: Queryable): Promise<Set<string>> {
  const rows = await sql<{ name: string }[]>`
    select name from signalbox.catalogue where kind = 'task' and settings ->> 'report' = 'true'
    union all select name from signalbox.saved_report`;
  return new Set(rows.map(({ name }) => name));
}

/** It is the same for a task that is no report as for one that does not exist. */
export function noSuchReport(name: string, reports: ReadonlySet<string>): string {
  return `There is no report "${name}", and an analyst can subscribe only to reports.${didYouMean(name, [...reports])}`;
}

/** Why no analyst may have a subscription with these settings, if none may. */
export function whyNotOwnable(
  { task, forEach, secretEnv }: Omit<Ownable, "name">,
  reports: ReadonlySet<string>,
): AnalystFault | undefined {
  if (!reports.has(task)) return { field: "task", message: noSuchReport(task, reports) };
  if (forEach && !reports.has(forEach.task))
    return { field: "forEach.task", message: noSuchReport(forEach.task, reports) };
  if (secretEnv === null) return undefined;
  return { field: "destination.secret.env", message: "an analyst cannot use a secret from the environment" };
}

export function toError({ field, message }: AnalystFault): SignalboxError {
  return new SignalboxError(field === "name" ? "conflict" : "invalid", `${field}: ${message}`);
}

/** For an analyst who runs settings, stored or not. A deploy may have taken `report: true` from a stored one's task. */
export async function refuseUnownable(sql: Queryable, settings: Omit<Ownable, "name">): Promise<void> {
  const fault = analystOf(sql) && whyNotOwnable(settings, await readReportNames(sql));
  if (fault) throw toError(fault);
}
