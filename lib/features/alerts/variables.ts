import { gt, sql as raw } from "drizzle-orm";
import type * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { alertMissingVariable } from "../../../db/schema/alerts";
import type { Variable } from "../../destinations/webhook/model/secret";
import { SignalboxError } from "../../model/errors";
import type { AlertSettings, Channel } from "./model/config";

export type Environment = NodeJS.Dict<string>;

/** A process that lacks a variable says so this often. */
export const NOTE_EVERY_MS = 20_000;

export function variablesIn(...values: (string | Variable | undefined)[]): string[] {
  return values.flatMap((value) => (typeof value === "object" ? value.env : []));
}

export function variablesOf(channel: Channel, { smtp }: Pick<AlertSettings, "smtp">): string[] {
  if (channel.type === "email") return variablesIn(smtp?.url);
  return variablesIn(channel.url, channel.type === "webhook" ? channel.secret : undefined);
}

export function missingFrom(env: Environment, variables: readonly string[]): string[] {
  return [...new Set(variables)].filter((name) => !Object.hasOwn(env, name) || !env[name]?.trim());
}

/** The text itself, or the variable's. No error repeats the value. */
export function resolve(value: string | Variable, env: Environment, schema: z.ZodType<string>): string {
  if (typeof value === "string") return value;
  if (missingFrom(env, [value.env]).length > 0)
    throw new SignalboxError("invalid", `The environment variable ${value.env} is not set in this process`);
  const { data, error } = schema.safeParse(env[value.env]?.trim());
  if (error)
    throw new SignalboxError("invalid", `The environment variable ${value.env}: ${error.issues[0]?.message}`);
  return data;
}

/** Replaces what this process has noted. */
export async function noteMissing(
  sql: Queryable,
  process: string,
  variables: readonly string[],
): Promise<void> {
  await sql`
    with mended as (
      delete from signalbox.alert_missing_variable where process = ${process} and variable <> all (${variables}::text[]))
    insert into signalbox.alert_missing_variable (process, variable, reported_at)
    select ${process}, unnest(${variables}::text[]), now()
    on conflict (process, variable) do update set reported_at = now()`;
}

/** Gives, for some variables, a sentence on each that a live process lacks. */
export async function readMissing(sql: Queryable): Promise<(variables: readonly string[]) => string[]> {
  const { variable, process, reportedAt } = alertMissingVariable;
  const rows = await orm(sql)
    .select({ variable, processes: raw<string>`string_agg(${process}, ', ' order by ${process})` })
    .from(alertMissingVariable)
    .where(gt(reportedAt, raw`now() - ${3 * NOTE_EVERY_MS}::int * interval '1 ms'`))
    .groupBy(variable)
    .orderBy(variable);
  return (variables) =>
    rows.flatMap((row) =>
      variables.includes(row.variable)
        ? `The environment variable ${row.variable} is not set for ${row.processes}. Only processes that have it can send.`
        : [],
    );
}
