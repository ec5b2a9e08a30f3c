import { formatDuration } from "../../../model/duration";
import { compact } from "../../../model/lists";
import { wallClock } from "../../../model/text/wall-clock";
import { listed } from "../../../model/text/words";
import type { Offer } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { dueAt } from "../due";
import { describeExpectation } from "../model/api";
import { toExpectation, type StoredExpectation } from "../read-expectations";

// What is said and offered alike for a task and a check-in.

/** "06:00 on 2030-01-31 (Europe/Paris)" */
function deadlineText(at: number, timezone: string): string {
  const { date, time } = wallClock(new Date(at), timezone);
  return `${time.replace(/:00$/, "")} on ${date} (${timezone})`;
}

/** "Task payroll should have completed by 06:00 on 2030-01-31 (Europe/Paris)." */
export function missedSentence(stored: StoredExpectation, now: number): string {
  const { kind, name, expect, metAt, countsFrom } = stored;
  const [who, does, done] =
    kind === "task" ? [`Task ${name}`, "complete", "completed"] : [`Check-in ${name}`, "arrive", "arrived"];
  if ("by" in expect) return `${who} should have ${done} by ${deadlineText(dueAt(stored), expect.timezone)}.`;
  const gap = formatDuration(now - (metAt ?? countsFrom).getTime());
  const fact = metAt ? `last did ${gap} ago` : `has not in ${gap}`;
  return `${who} should ${does} every ${formatDuration(expect.every)}, and ${fact}.`;
}

export function expectationFacts(stored: StoredExpectation): Fact[] {
  const expectation = toExpectation(stored);
  const { lastAt, dueAt: due } = expectation;
  const label = stored.kind === "task" ? "Last completed" : "Last ok";
  return compact<Fact>([
    { label: "Expected", value: describeExpectation(expectation), format: "code" },
    due && { label: "Due", value: due, format: "time" },
    lastAt ? { label, value: lastAt, format: "time" } : { label, value: "Never" },
  ]);
}

/** A completion after this time is one that the finding does not know of. */
export function owedSince({ metAt, searchedTo, countsFrom }: StoredExpectation): string {
  return new Date(Math.max(...compact([metAt, searchedTo, countsFrom]).map(Number))).toISOString();
}

export function skipOffer(missed: readonly StoredExpectation[]): Offer {
  const names = listed(missed.map(({ name }) => name));
  return {
    id: "skip-run",
    label: missed.length === 1 ? "Skip this run" : "Skip these runs",
    preview: `Stop waiting for this run of ${names}. Nothing is run or cancelled, and the next is expected as usual, counting from now.`,
    steps: [{ do: "skip-runs", of: missed.map(({ kind, name }) => ({ kind, name })) }],
  };
}
