import { consoleUrl } from "../../../model/api/url";
import { compact } from "../../../model/lists";
import type { Observation, Offer } from "../../findings";
import type { Evidence, Fact } from "../../findings/model/api";
import type { DeclaredSchedule } from "../../subscriptions";

export function scheduleHref({ id }: DeclaredSchedule): string {
  return consoleUrl("/subscriptions", { query: { ids: id } });
}

/** "left the config with release 4f2a" */
export function howDropped({ dropped }: DeclaredSchedule): string {
  return dropped?.release ? `left the config with release ${dropped.release}` : "is in no live node's config";
}

export function scheduleEvidence(schedule: DeclaredSchedule): Evidence {
  const { cron, timezone, lastDueAt, dropped } = schedule;
  return {
    facts: compact<Fact>([
      { label: "Schedule", value: `${cron} (${timezone})`, format: "code" },
      lastDueAt && { label: "Last due", value: lastDueAt.toISOString(), format: "time" },
      dropped && { label: "Dropped", value: dropped.at.toISOString(), format: "time" },
      dropped?.release && { label: "Release", value: dropped.release, format: "code" },
    ]),
    links: [{ label: "The schedule", href: scheduleHref(schedule) }],
  };
}

export function runScheduleOffer({ id, name, task, dropped }: DeclaredSchedule, since?: string): Offer {
  const once = dropped ? " That does not bring the schedule back." : "";
  return {
    id: "run-now",
    label: "Run it now",
    preview: `Run task ${task} once, with the payload of schedule ${name}.${once}`,
    steps: [{ do: "run-schedule", id, since }],
  };
}

/** In place of a run by hand, which the schedule would repeat. */
export function catchUpOffer(schedule: DeclaredSchedule): Offer {
  return {
    id: "catch-up",
    label: "Let the schedule catch up",
    preview: `Schedule ${schedule.name} is due, and runs as soon as a node that has it is up. Start one if there is none. A run by hand would do the work twice.`,
    href: scheduleHref(schedule),
  };
}

export const RESTORE_OFFER: Offer = {
  id: "restore-schedule",
  label: "Put it back in the config",
  preview: "If it was dropped by mistake, deploy it again, or start the node that has it.",
};

export function removeOffer({ id, name }: DeclaredSchedule): Offer {
  return {
    id: "remove-schedule",
    label: "Remove the schedule",
    preview: `Delete schedule ${name}. Its past deliveries stay. A node that has it in its config would add it again.`,
    destructive: true,
    steps: [{ do: "remove-schedule", id }],
  };
}

/** For a task that has no `expect`. */
export function observeDropped(schedule: DeclaredSchedule, canRun: boolean): Observation {
  const { name, task } = schedule;
  return {
    cause: `did-not-run:schedule:${name}`,
    severity: "warning",
    subject: { type: "subscription", name },
    summary: `The schedule ${name} ${howDropped(schedule)}, so it no longer runs task ${task}.`,
    evidence: scheduleEvidence(schedule),
    remedies: compact([RESTORE_OFFER, removeOffer(schedule), canRun && runScheduleOffer(schedule)]),
  };
}
