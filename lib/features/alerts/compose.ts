import { and, desc, eq, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { guardRun } from "../../../db/schema/alerts";
import { consoleUrl } from "../../model/api/url";
import { formatDuration } from "../../model/duration";
import type { Finding } from "../findings/model/api";
import { RUNBOOK } from "../findings/model/runbook";
import { coolDownCause, describeActor, isGuardFor } from "./guards";
import type { Alert } from "./model/api";
import type { Guard } from "./model/config";
import type { Setup } from "./stored-settings";

function linkTo({ consoleUrl: base }: Setup, path: string): string | null {
  return base && consoleUrl(path, { basePath: base.replace(/\/+$/, "") });
}

/** What guards are about to do, so that whoever is woken knows whether it is theirs to mend. */
async function plannedNotes(sql: Queryable, finding: Finding, guards: readonly Guard[]): Promise<string[]> {
  // No guard acts on a finding that a person has taken over.
  if (finding.acknowledged) return [];
  const openMs = Date.parse(finding.seenAt) - Date.parse(finding.openedAt);
  const notes: string[] = [];
  for (const guard of guards.filter((each) => isGuardFor(each, finding))) {
    const agoMs = raw<number>`date_part('epoch', now() - ${guardRun.at}) * 1000`;
    const [last] = await orm(sql)
      .select({ agoMs, findingId: guardRun.findingId })
      .from(guardRun)
      .where(and(eq(guardRun.guard, guard.name), eq(guardRun.cause, coolDownCause(finding))))
      .orderBy(desc(guardRun.at))
      .limit(1);
    if (last?.findingId === finding.id) continue;
    const label = finding.remedies.find(({ id }) => id === guard.remedy)?.label;
    const waitMs = Math.max(guard.after - openMs, last ? guard.coolDown - last.agoMs : 0);
    const when = waitMs > 0 ? `in ${formatDuration(waitMs)}, if this lasts` : "now";
    notes.push(`The guard "${guard.name}" will apply "${label}" ${when}.`);
  }
  return notes;
}

async function doneNotes(sql: Queryable, { id, applied }: Finding): Promise<string[]> {
  const runs = await orm(sql).select().from(guardRun).where(eq(guardRun.findingId, id)).orderBy(guardRun.at);
  return [
    ...applied.map(({ by, message }) => `${describeActor(by)} applied a remedy: ${message}`),
    ...runs.flatMap(({ guard, error }) =>
      error === null ? [] : `The guard "${guard}" could not act: ${error}`,
    ),
  ];
}

function offerNotes({ leftovers, remedies }: Finding): string[] {
  return leftovers ? [`Its page offers: ${remedies.map(({ label }) => label).join(", ")}.`] : [];
}

export async function composeAlert(sql: Queryable, finding: Finding, setup: Setup): Promise<Alert> {
  const { id, kind, severity, cause, subject, summary, openedAt, closedAt, release, leftovers } = finding;
  const lead = closedAt ? "Resolved" : severity === "critical" ? "Critical" : "Warning";
  const lasted = closedAt && formatDuration(Date.parse(closedAt) - Date.parse(openedAt));
  const ending = leftovers
    ? `This has stopped, after ${lasted}, but it needs you. ${leftovers.summary}`
    : `This is over, after ${lasted}.`;
  return {
    type: closedAt ? "finding.closed" : "finding.opened",
    timestamp: closedAt ?? openedAt,
    title: `${lead}: ${RUNBOOK[kind].title} (${subject.name})${leftovers ? ", with work left undone" : ""}`,
    text: closedAt ? `${ending} At its worst: ${summary}` : summary,
    url: linkTo(setup, `/findings/${id}`),
    finding: { id, kind, severity, cause, subject, summary, openedAt, closedAt, release, leftovers },
    notes: [
      ...(await doneNotes(sql, finding)),
      ...offerNotes(finding),
      ...(await plannedNotes(sql, finding, setup.guards)),
    ],
  };
}

/** An alert that is about no finding. It links to a page of the console. */
export function composeNotice(
  type: Alert["type"],
  title: string,
  text: string,
  setup: Setup,
  path = "/",
): Alert {
  const timestamp = new Date().toISOString();
  return { type, timestamp, title, text, url: linkTo(setup, path), finding: null, notes: [] };
}
