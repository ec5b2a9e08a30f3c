// Checks cron cases against the scheduler's own code: `npx tsx scripts/check-cron.ts cases.jsonl`.
// Each line is { "cron", "timezone", "after", "next": [instants] }, and `after` is exclusive.
import { readFileSync } from "node:fs";
import { cronSchema, nextOccurrences, type Schedule } from "../lib/features/subscriptions/model/cron/cron";
import { messageOf } from "../lib/model/errors";
import { validate } from "../lib/model/validate";

function faultOf(line: string): string | undefined {
  try {
    const { cron, timezone, after, next } = JSON.parse(line) as Schedule & { after: string; next: string[] };
    const schedule = { cron: validate(cronSchema, cron), timezone };
    const found = nextOccurrences(schedule, new Date(after), next.length).map((at) => at.toISOString());
    const wanted = next.map((at) => new Date(at).toISOString());
    if (found.join() !== wanted.join()) return `"${cron}" in ${timezone} gives ${found}, not ${wanted}`;
  } catch (error) {
    return messageOf(error);
  }
}

const file = process.argv[2];
if (!file) {
  console.error("Usage: check-cron <file.jsonl>");
  process.exit(2);
}
const cases = [...readFileSync(file, "utf8").split("\n").entries()].filter(([, line]) => line.trim());
const faults = cases.flatMap(([index, line]) => {
  const fault = faultOf(line);
  return fault ? [`${file}:${index + 1}: ${fault}`] : [];
});
for (const fault of faults) console.error(fault);
console.log(`${cases.length - faults.length} of ${cases.length} cron cases pass`);
process.exitCode = faults.length > 0 || cases.length === 0 ? 1 : 0;
