import type { Sql } from "../../../db/connection";
import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import type { ConfigData } from "../../model/config/config";
import { isRunningOut, knownUntil, tellRunOut } from "./model/days";
import { listCalendars } from "./read-calendars";

function checkDeclared({ calendars }: ConfigData): Remark[] {
  const warnings = calendars.flatMap((calendar) => {
    const until = knownUntil(calendar);
    return until && isRunningOut(until, Date.now()) ? tellRunOut(calendar.name, until) : [];
  });
  return remarksOn("schedules", { warnings });
}

async function checkStored(sql: Sql): Promise<Remark[]> {
  const used = (await listCalendars(sql)).filter(
    (each) => each.source !== "config" && each.subscriptions > 0,
  );
  const warnings = used.flatMap(({ name, source, runningOut, knownUntil }) => [
    ...(runningOut && knownUntil ? [tellRunOut(name, knownUntil)] : []),
    ...(source === "dropped"
      ? [
          `The calendar "${name}" has left the config. It keeps its days, and can now be edited in the console.`,
        ]
      : []),
  ]);
  return remarksOn("schedules", { warnings });
}

/** Of the calendars made in the console that a deploy of this config would replace. */
async function checkTakeovers(sql: Sql, { calendars }: ConfigData): Promise<Remark[]> {
  const [migrated] = await sql`select where to_regclass('signalbox.calendar') is not null`;
  if (!migrated || calendars.length === 0) return [];
  const taken = (await listCalendars(sql)).filter(
    ({ name, source }) => source === "console" && calendars.some((each) => each.name === name),
  );
  const warnings = taken.map(
    ({ name, updatedBy }) => `The config's calendar "${name}" will replace the one that ${updatedBy} saved.`,
  );
  return remarksOn("schedules", { warnings });
}

export const checks: Checks = {
  config: checkDeclared,
  stored: checkStored,
  configOnDatabase: checkTakeovers,
};
