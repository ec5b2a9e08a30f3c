import { Cron } from "croner";
import { CRON_OPTIONS, fieldsOf, readCron, WEEKDAY_NAMES, withoutWrapping } from "./cron-pattern";
import { messageOf } from "./errors";

// Other schedulers give other meanings to the same text. What could be theirs is refused, with the line that says
// the same here.

const FIELDS_HINT = 'expected five fields, or six with seconds first, such as "30 8 * * MON"';
const FIELD =
  /^(?!#)(?:[\d*?/,#+LW-]|SUN|MON|TUE|WED|THU|FRI|SAT|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)+$/i;
const LONG_WEEKDAY = /\b(SUN|MON|TUE|WED|THU|FRI|SAT)(?:DAYS?|S|SDAYS?|NESDAYS?|RS?|RSDAYS?|URDAYS?)\b/gi;
/** A number that stands for a day, and is no step and no count after `#`. */
const WEEKDAY_NUMBER = /(?<![/#\d])\d+/g;

function isOpen(field: string | undefined): boolean {
  return field === "*" || field === "?";
}

/** A weekday field in names, for a dialect in which Sunday has this number. */
function namedWeekdays(field: string, sunday: 0 | 1): string {
  if (sunday === 1 && field.toUpperCase() === "L") return "SAT";
  return field
    .replace(/(?<=\d)L/gi, "#L")
    .replace(WEEKDAY_NUMBER, (day) =>
      Number(day) > 7 ? day : (WEEKDAY_NAMES[(Number(day) - sunday) % 7] ?? day),
    );
}

function lineOf(fields: string[]): string {
  return fields.join(" ").replaceAll("?", "*");
}

/** The line for fields without their year. In AWS and Quartz, Sunday is 1. */
function fromQuartz(fields: string[], sunday: 0 | 1 = 1): string {
  const needed = fields.length === 6 && /^0+$/.test(fields[0] ?? "") ? fields.slice(1) : fields;
  return lineOf(needed.with(-1, namedWeekdays(needed.at(-1) ?? "", sunday)));
}

/** Advice that would itself be refused gives way to the reason. */
function advise(line: string): string {
  const problem = cronProblem(line);
  return problem ? `Here it would be "${line}", but: ${problem}` : `Use "${line}"`;
}

function adviseWithoutYear(line: string, year: string | undefined): string {
  return isOpen(year) ? advise(line) : `${advise(line)}, which runs every year: a schedule has no year`;
}

function awsProblem(cron: string): string | undefined {
  const [, wrapped] = /^cron\((.*)\)$/i.exec(cron) ?? [];
  const fields = fieldsOf(wrapped ?? cron);
  const [, , day, , weekday, year = ""] = fields;
  if (/^rate\(/i.test(cron)) return `is an AWS rate, which is not cron. Every 5 minutes is "*/5 * * * *"`;
  if (fields.length !== 6 || !fields.every((field) => FIELD.test(field))) return undefined;
  if (!wrapped && day !== "?" && weekday !== "?" && !/^\d{4}/.test(year)) return undefined;
  const advice = adviseWithoutYear(fromQuartz(fields.slice(0, 5)), year);
  return `is in AWS's form, where the year comes last. Here six fields start with seconds. ${advice}`;
}

/** The command is not repeated, since it may hold a password. */
function crontabProblem(cron: string): string | undefined {
  const [, zone, rest] = /^(?:CRON_)?TZ=(\S+)\s+(.+)$/s.exec(cron) ?? [];
  if (zone && rest) {
    const line = fieldsOf(rest).slice(0, 6).join(" ");
    const advice = cronProblem(line) ? "Leave it out" : `Use "${line}"`;
    return `starts with a crontab's time zone. ${advice}, and set the time zone to ${zone}`;
  }
  const fields = fieldsOf(cron);
  const count = cron.startsWith("@") ? 1 : fields.findIndex((field) => !FIELD.test(field));
  if (count === fields.length || (!cron.startsWith("@") && count !== 5 && count !== 6)) return undefined;
  const line = fields.slice(0, count).join(" ");
  // A lone word in capitals is more likely a misspelt weekday.
  if (readingProblem(line) || /^[A-Z,-]+$/.test(fields.slice(count).join(" "))) return undefined;
  return `looks like a crontab line with its command. Give the schedule alone, since the task says what runs. ${advise(line)}`;
}

function sevenFieldsProblem(cron: string): string | undefined {
  const fields = fieldsOf(cron);
  if (fields.length !== 7 || !fields.every((field) => FIELD.test(field))) return undefined;
  const advice = adviseWithoutYear(fromQuartz(fields.slice(0, 6)), fields[6]);
  return `has seven fields, as in Quartz, where the year comes last. Here there are five fields, or six with seconds first. ${advice}`;
}

/** Quartz needs a `?` beside a weekday, so a line without one is not Quartz's. Nor is one with a day 0. */
function quartzProblem(cron: string): string | undefined {
  const fields = fieldsOf(cron);
  const weekday = fields.at(-1) ?? "";
  if ((fields.length !== 5 && fields.length !== 6) || fields.at(-3) !== "?") return undefined;
  if (weekday.toUpperCase() === "L")
    return `is in Quartz's form, where L is Saturday. ${advise(fromQuartz(fields))}`;
  const numbers = weekday.match(WEEKDAY_NUMBER)?.map(Number) ?? [];
  if (numbers.length === 0 || numbers.some((day) => day < 1 || day > 7) || readingProblem(cron))
    return undefined;
  return `is in Quartz's form, where weekday 1 is Sunday. In cron it is Monday. Use "${fromQuartz(fields)}" for Quartz's days, or "${fromQuartz(fields, 0)}" for cron's`;
}

/** Vixie cron wants both day fields to match when either starts with `*`, even with a step. Others want one. */
function dayFieldsProblem(cron: string): string | undefined {
  const fields = fieldsOf(cron);
  const [day = "", , weekday = ""] = fields.slice(-3);
  if (!/^\*\//.test(day) && !/^\*\//.test(weekday)) return undefined;
  const { starDOM, starDOW, useAndLogic, dayOfWeek } = readCron(cron);
  if (starDOM || starDOW || useAndLogic || (day === "*/1" && weekday === "*/1")) return undefined;
  const weekdays = /^\*\/\d+$/.test(weekday)
    ? WEEKDAY_NAMES.filter((_, index) => dayOfWeek[index]).join(",")
    : weekday.replace(/^\*/, "0-6");
  const either = fields.with(-3, day.replace(/^\*/, "1-31")).with(-1, weekdays);
  const both = either.with(-1, `+${weekdays}`);
  return (
    "can be read in two ways: in Vixie cron (crontab), a day or weekday that starts with * means that both must match. " +
    `Use "${lineOf(both)}" for days that match both, or "${lineOf(either)}" for days that match either`
  );
}

/** croner takes `?` for `*` anywhere. Out of its place, it shows that the fields are not where their author thinks. */
function questionMarkProblem(cron: string): string | undefined {
  const others = fieldsOf(cron).toSpliced(-3, 1).slice(0, -1);
  if (!others.some((field) => field.includes("?"))) return undefined;
  return `has a ? outside the day and the weekday, so a field may be missing: ${FIELDS_HINT}`;
}

function longNamesProblem(cron: string): string | undefined {
  const short = cron.replace(LONG_WEEKDAY, "$1");
  if (short === cron || readingProblem(short)) return undefined;
  return `has a weekday of more than three letters. ${advise(short)}`;
}

/** Why croner cannot run an expression. */
function readingProblem(cron: string): string | undefined {
  const { length } = fieldsOf(cron);
  const nickname = length === 1 && cron.startsWith("@");
  // croner would take text with a colon as a date to run at once.
  if ((!nickname && length !== 5 && length !== 6) || cron.includes(":")) return FIELDS_HINT;
  try {
    const pattern = new Cron(withoutWrapping(cron), { ...CRON_OPTIONS, timezone: "UTC" });
    return pattern.nextRun(new Date(0)) ? undefined : "never fires: no date fits it";
  } catch (error) {
    const message = messageOf(error).replace(/^CronPattern: /, "");
    return message.includes("space separated parts") ? FIELDS_HINT : message;
  }
}

/** Why an expression is refused, if it is. */
export function cronProblem(text: string): string | undefined {
  const cron = text.trim();
  return (
    awsProblem(cron) ??
    sevenFieldsProblem(cron) ??
    longNamesProblem(cron) ??
    crontabProblem(cron) ??
    quartzProblem(cron) ??
    readingProblem(cron) ??
    questionMarkProblem(cron) ??
    dayFieldsProblem(cron)
  );
}
