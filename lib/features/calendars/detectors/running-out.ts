import { counted } from "../../../model/text/words";
import type { Detector, Observation } from "../../findings";
import { readCalendars } from "../../subscriptions";
import { isRunningOut, tellRunOut } from "../model/days";

export const runningOut: Detector = {
  kind: "calendar-running-out",
  order: 135,
  everyPasses: 15,
  async detect({ sql, now }) {
    const observations: Observation[] = [];
    for (const [name, { knownUntil }] of await readCalendars(sql)) {
      if (!knownUntil || !isRunningOut(knownUntil, now)) continue;
      const [{ count }] = await sql<[{ count: number }]>`
        select count(*)::int from signalbox.subscription
        where calendar = ${name}::text and next_due_at is not null and (end_at is null or left(end_at, 10) > ${knownUntil}::text)`;
      if (count === 0) continue;
      observations.push({
        cause: `calendar-running-out:${name}`,
        severity: "warning",
        subject: { type: "calendar", name },
        summary: `${tellRunOut(name, knownUntil)} ${counted(count, "subscription")} would run on later holidays.`,
        evidence: {
          facts: [{ label: "Holidays are listed until", value: knownUntil }],
          links: [{ label: "Calendars", href: "/reports?tab=calendars" }],
        },
        remedies: [
          {
            id: "add-holidays",
            label: "Add the next year's holidays",
            preview: "Edit the calendar under Reports, or in the config if it comes from there.",
          },
        ],
      });
    }
    return observations;
  },
};
