import { messageOf } from "../../../../model/errors";
import { intervalProblem } from "./cron-interval";
import { cronOn, fieldsOf, readCron, WEEKDAY_NAMES } from "./cron-pattern";

// Other schedulers give other meanings to the same text. What could be theirs is refused, with the line that says
// the same here.

const FIELDS_HINT = 'expected five fields, or six with seconds first, such as "30 8 * * MON"';
const FIELD =
  /^(?!#)(?:[\d*?/,#+LW-]|SUN|MON|TUE|WED|THU|FRI|SAT|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)+$/i;
const LONG_NAME =
  /\b(?:(SUN|MON|TUE|WED|THU|FRI|SAT)(?:DAYS?|S|SDAYS?|NESDAYS?|RS?|RSDAYS?|URDAYS?)|(JAN|FEB|MAR|APR|JUN|JUL|AUG|SEP|OCT|NOV|DEC)(?:R?UARY|CH|IL|E|Y|UST|T|T?EMBER|OBER))\b/gi;
/** Slips of typing and pasting, each with its correction. */
const SLIPS: [fault: string, found: RegExp, correction: string][] = [
  ["is in quotes", /^["'`“‘](.*)["'`”’]$/s, "$1"],
  ["has a dash in place of a hyphen", /[‐-―−]/g, "-"],
  ["has a space inside a field", /\s*([,-])\s+(?=\w)/g, "$1"],
  ["has a name of more than three letters", LONG_NAME, "$1$2"],
];
const FIELD_NAMES = ["second", "minute", "hour", "day", "month", "weekday"];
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

/** Seconds are left out where they say nothing. */
function shortest(fields: string[]): string[] {
  return fields.length === 6 && /^0+$/.test(fields[0] ?? "") ? fields.slice(1) : fields;
}

/** The line for fields without their year. In AWS and Quartz, Sunday is 1. */
function fromQuartz(fields: string[], sunday: 0 | 1 = 1): string {
  return lineOf(shortest(fields).with(-1, namedWeekdays(fields.at(-1) ?? "", sunday)));
}

/** Advice that would itself be refused gives way to the reason. */
function advise(line: string): string {
  const problem = cronProblem(line);
  return problem ? `Here it would be "${line}", but: ${problem}` : `Use "${line}"`;
}

/** Other schedulers have a year too, and number weekdays as cron does. Only a `?` shows that a line is not theirs. */
function adviseWithoutYear(fields: string[], year: string | undefined): string {
  const cron = fromQuartz(fields, 0);
  const hasDayZero = fields.at(-1)?.match(WEEKDAY_NUMBER)?.map(Number).includes(0);
  const quartz = hasDayZero ? cron : fromQuartz(fields);
  const inDoubt = !fields.includes("?") && quartz !== cron && !cronProblem(cron);
  let advice = advise(inDoubt ? cron : quartz);
  if (inDoubt && !cronProblem(quartz)) advice += ` if weekday 1 is Monday, or "${quartz}" if it is Sunday`;
  return isOpen(year) ? advice : `${advice}. It runs every year: a schedule has no year`;
}

function awsProblem(cron: string): string | undefined {
  const [, wrapped] = /^cron\((.*)\)$/i.exec(cron) ?? [];
  const fields = fieldsOf(wrapped ?? cron);
  const [, , day, , weekday = "", year = ""] = fields;
  if (fields.length !== 6 || !fields.every((field) => FIELD.test(field))) return undefined;
  const namesWeekday = WEEKDAY_NAMES.some((name) => weekday.toUpperCase().includes(name)) && isOpen(year);
  if (!wrapped && day !== "?" && weekday !== "?" && !namesWeekday && !/^\d{4}/.test(year)) return undefined;
  const advice = adviseWithoutYear(fields.slice(0, 5), year);
  return `is in AWS's form, where the year comes last. Here six fields start with seconds. ${advice}`;
}

/** The command is not repeated, since it may hold a password. */
function crontabProblem(cron: string): string | undefined {
  const [, zone, rest] = /^(?:CRON_)?TZ=(\S+)\s+(.+)$/s.exec(cron) ?? [];
  if (zone && rest) {
    const lines = [6, 5, 1].map((count) => fieldsOf(rest).slice(0, count).join(" "));
    const line = lines.find((each) => !readingProblem(each));
    const advice = line ? advise(line) : "Leave it out";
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
  const advice = adviseWithoutYear(fields.slice(0, 6), fields[6]);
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
  const either = shortest(fields).with(-3, day.replace(/^\*/, "1-31")).with(-1, weekdays);
  const both = either.with(-1, `+${weekdays}`);
  return (
    "can be read in two ways: in Vixie cron (crontab), a day or weekday that starts with * means that both must match. " +
    `Use "${lineOf(both)}" for days that match both, or "${lineOf(either)}" for days that match either`
  );
}

/**
 * Spring's lines have six fields, and want both day fields to match. With seconds other than 0, five fields cannot
 * say that either may match, so such a line is taken.
 */
function springProblem(cron: string): string | undefined {
  const fields = shortest(fieldsOf(cron));
  if (fields.length === fieldsOf(cron).length) return undefined;
  const { starDOM, starDOW, useAndLogic } = readCron(cron);
  if (starDOM || starDOW || useAndLogic || fields.includes("?")) return undefined;
  return (
    "can be read in two ways: in Spring, the day and the weekday must both match. " +
    `Use "${lineOf(fields.with(-1, `+${fields.at(-1)}`))}" for days that match both, or "${lineOf(fields)}" for days that match either`
  );
}

/** Jenkins picks a value for each H from the job's name. The advice takes the first that it could pick. */
function jenkinsProblem(cron: string): string | undefined {
  const fields = fieldsOf(cron);
  const firsts = ["0", "0", "1", "1", "0"];
  const plain = fields.map((field, index) =>
    field.replace(
      /\bH(?:\((\d+)-(\d+)\))?(\/\d+)?(?![^,])/g,
      (_, from?: string, to?: string, step?: string) => {
        if (step) return `${from ? `${from}-${to}` : "*"}${step}`;
        return from ?? firsts[index] ?? "";
      },
    ),
  );
  if (fields.length !== 5 || plain.join() === fields.join()) return undefined;
  return `has Jenkins's H, which picks a time for you. Here you give the time, and a spread keeps runs apart. ${advise(plain.join(" "))}`;
}

/** croner takes `?` for `*` anywhere. Out of its place, it shows that the fields are not where their author thinks. */
function questionMarkProblem(cron: string): string | undefined {
  const others = fieldsOf(cron).toSpliced(-3, 1).slice(0, -1);
  if (!others.some((field) => field.includes("?"))) return undefined;
  return `has a ? outside the day and the weekday, so a field may be missing: ${FIELDS_HINT}`;
}

/** Only where the corrected line can be read, so that no command after it is repeated. */
function slipProblem(cron: string): string | undefined {
  const slips = SLIPS.filter(([, found]) => cron.search(found) >= 0);
  const corrected = slips.reduce((text, [, found, correction]) => text.replace(found, correction), cron);
  if (slips.length === 0 || readingProblem(corrected)) return undefined;
  return `${slips.map(([fault]) => fault).join(", and ")}. ${advise(corrected)}`;
}

/** Why croner cannot run an expression. */
function readingProblem(cron: string): string | undefined {
  const { length } = fieldsOf(cron);
  const nickname = length === 1 && cron.startsWith("@");
  // croner would take text with a colon as a date to run at once.
  if ((!nickname && length !== 5 && length !== 6) || cron.includes(":")) return FIELDS_HINT;
  try {
    const pattern = cronOn(cron, { timezone: "UTC" });
    return pattern.nextRun(new Date(0)) ? undefined : "never fires: no date fits it";
  } catch (error) {
    const message = messageOf(error)
      .replace(/^CronPattern: /, "")
      .replace(/^configuration entry (\d)/, (_, place: string) => `the ${FIELD_NAMES[Number(place)]}`);
    return message.includes("space separated parts") ? FIELDS_HINT : message;
  }
}

/** Why an expression is refused, if it is. */
export function cronProblem(text: string): string | undefined {
  const cron = text.trim();
  return (
    intervalProblem(cron) ??
    slipProblem(cron) ??
    awsProblem(cron) ??
    sevenFieldsProblem(cron) ??
    jenkinsProblem(cron) ??
    crontabProblem(cron) ??
    quartzProblem(cron) ??
    readingProblem(cron) ??
    questionMarkProblem(cron) ??
    dayFieldsProblem(cron) ??
    springProblem(cron)
  );
}
