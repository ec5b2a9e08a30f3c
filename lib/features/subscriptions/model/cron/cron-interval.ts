// AWS's `rate(5 minutes)` and Kubernetes' `@every 5m` count from when they were made. Cron follows the clock.

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** Each field that a step can go in: the seconds in one of its units, the units in a cycle, and the line. */
const STEPS: [unit: number, cycle: number, line: string][] = [
  [1, 60, "_ * * * * *"],
  [60, 60, "_ * * * *"],
  [3600, 24, "0 _ * * *"],
];

/** The line whose runs are this many seconds apart, if there is one. */
function lineEvery(seconds: number): string | undefined {
  if (seconds === 86_400) return "0 0 * * *";
  if (seconds === 7 * 86_400) return "0 0 * * MON";
  for (const [unit, cycle, line] of STEPS) {
    const step = seconds / unit;
    if (Number.isInteger(step) && step < cycle && cycle % step === 0)
      return line.replace("_", step === 1 ? "*" : `*/${step}`);
  }
  return undefined;
}

/** Why an interval is refused, if the text is one. */
export function intervalProblem(cron: string): string | undefined {
  const [, kind, length = ""] = /^(rate\(|@every\s)(.*)/is.exec(cron) ?? [];
  if (!kind) return undefined;
  const parts = [...length.toLowerCase().matchAll(/([\d.]+)\s*(?!ms)([smhd])/g)];
  const line = lineEvery(
    parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 0), 0),
  );
  const name = kind.startsWith("@") ? "an interval, as in Kubernetes" : "an AWS rate";
  const advice = line ? `Use "${line}"` : "No cron line has this gap between all its runs, so list the times";
  return `is ${name}, and a schedule follows the clock. ${advice}`;
}
