import { Cron, CronPattern, type CronOptions } from "croner";

/**
 * croner's defaults refuse `5/15`, and skip a listed time such as the midnight of `0 23,0 * * *` when the
 * clocks jump over it. With these options every time written without `*` or a step runs once a day: at the
 * jump if it does not exist, and the first time if it comes twice. The rest follow real time.
 */
export const CRON_OPTIONS = {
  mode: "5-or-6-parts",
  sloppyRanges: true,
  fixedTimeRule: "no-wildcard",
} as const satisfies CronOptions;

export const WEEKDAY_NAMES = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const MONTH_NAMES = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];

interface Cycle {
  first: number;
  size: number;
  names?: string[];
}

const WEEK: Cycle = { first: 0, size: 7, names: WEEKDAY_NAMES };
/** Of each field, from the last. */
const CYCLES: Cycle[] = [
  WEEK,
  { first: 1, size: 12, names: MONTH_NAMES },
  { first: 1, size: 31 },
  { first: 0, size: 24 },
  { first: 0, size: 60 },
  { first: 0, size: 60 },
];

export function fieldsOf(cron: string): string[] {
  return cron.trim().split(/\s+/);
}

/** `22-2` as `22-23,0-2`. A step counts on across the turn. Anything else comes back as it is. */
function unwrap(range: string, cycle: Cycle): string {
  const [, start, end, step] = /^(\d+|[a-z]{3})-(\d+|[a-z]{3})(?:\/([1-9]\d*))?$/i.exec(range) ?? [];
  if (!start || !end) return range;
  const { first, size, names = [] } = cycle;
  const last = first + size - 1;
  const [from = NaN, to = NaN] = [start, end].map((text) =>
    names.includes(text.toUpperCase()) ? names.indexOf(text.toUpperCase()) + first : Number(text),
  );
  // Sunday is 7 as well as 0.
  if (!(first <= to && to < from && from <= (cycle === WEEK ? 7 : last))) return range;
  const every = Number(step ?? 1);
  const resumes = from + Math.ceil((last + 1 - from) / every) * every - size;
  return [
    [from, last],
    [resumes, to],
  ]
    .filter(([low = 0, high = 0]) => low <= high)
    .map(([low, high]) => `${low}-${high}${step ? `/${step}` : ""}`)
    .join(",");
}

/** An expression as croner takes it, which is with no range that wraps around. */
function withoutWrapping(cron: string): string {
  return fieldsOf(cron)
    .map((field, index, { length }) => {
      const cycle = CYCLES[length - 1 - index];
      return cycle ? field.replace(/[^,+]+/g, (range) => unwrap(range, cycle)) : field;
    })
    .join(" ");
}

/** The one reading of an expression, which its runs, its description and the forecast all follow. It may throw. */
export function readCron(cron: string): CronPattern {
  return new CronPattern(withoutWrapping(cron), undefined, CRON_OPTIONS);
}

/** The three fields that say at what times it runs, and the three that say on what days. It may throw. */
export function splitCron(cron: string): { times: string; days: string } {
  const fields = fieldsOf(cron.includes("@") ? readCron(cron.trim()).pattern : cron);
  return { times: ["0", ...fields].slice(-6, -3).join(" "), days: fields.slice(-3).join(" ") };
}

/** The same reading, on the clocks of a zone or at a fixed offset. It may throw. */
export function cronOn(cron: string, clocks: Pick<CronOptions, "timezone" | "utcOffset">): Cron {
  return new Cron(withoutWrapping(cron), { ...CRON_OPTIONS, ...clocks });
}
