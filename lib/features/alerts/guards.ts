import { and, eq } from "drizzle-orm";
import type { Sql } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { orm } from "../../../db/orm";
import { guardRun } from "../../../db/schema/alerts";
import { messageOf } from "../../model/errors";
import type { Feature } from "../../runtime/feature";
import { writeAudit } from "../../server/audit/write-audit";
import { applyRemedy, readOpenFindings, toFinding } from "../findings";
import type { Finding } from "../findings/model/api";
import { RUNBOOK } from "../findings/model/runbook";
import type { Guard } from "./model/config";

/** Starts the name that the audit log and the finding give a guard. */
const PREFIX = "guard:";

export function describeActor(actor: string): string {
  return actor.startsWith(PREFIX) ? `The guard "${actor.slice(PREFIX.length)}"` : actor;
}

export function coolDownCause({ kind, cause }: Finding): string {
  return RUNBOOK[kind].coolDownCause?.(cause) ?? cause;
}

export function isGuardFor(guard: Guard, { kind, subject, remedies }: Finding): boolean {
  return (
    guard.kind === kind &&
    (guard.subject ?? subject.name) === subject.name &&
    remedies.some(({ id, type }) => id === guard.remedy && type === "action")
  );
}

/** True for one caller only: a guard acts once on a finding, and then rests from that cause for its cool-down. */
async function claimRun(sql: Sql, guard: Guard, finding: Finding): Promise<boolean> {
  const cause = coolDownCause(finding);
  const { count } = await sql`
      insert into signalbox.guard_run (guard, finding_id, cause)
      select ${guard.name}, id, ${cause}::text from signalbox.finding
      where id = ${finding.id} and closed_at is null and opened_at <= now() - ${guard.after}::float8 * interval '1 ms'
        and not exists (
          select from signalbox.guard_run where guard = ${guard.name} and cause = ${cause}
            and at > now() - ${guard.coolDown}::float8 * interval '1 ms')
      on conflict do nothing`;
  return count > 0;
}

/** A person who has acknowledged or muted a finding has taken it over. */
function isUnattended({ acknowledged, mutedUntil, clearingSince }: Finding): boolean {
  return !acknowledged && !mutedUntil && !clearingSince;
}

export async function runGuards(
  sql: Sql,
  features: readonly Feature[],
  guards: readonly Guard[],
): Promise<void> {
  for (const finding of (await readOpenFindings(sql)).map(toFinding).filter(isUnattended)) {
    for (const guard of guards.filter((each) => isGuardFor(each, finding))) {
      if (!(await claimRun(sql, guard, finding))) continue;
      const { name, remedy } = guard;
      const actor = PREFIX + name;
      const applying = applyRemedy({ sql, features, actor }, { findingId: finding.id, remedyId: remedy });
      const { message, error } = await applying.then(
        ({ message }) => ({ message, error: null }),
        (error: unknown) => ({ message: null, error: messageOf(error) }),
      );
      await orm(sql)
        .update(guardRun)
        .set({ message, error })
        .where(and(eq(guardRun.guard, name), eq(guardRun.findingId, finding.id)));
      // One that worked is audited as any remedy is.
      if (error !== null)
        await writeAudit(sql, { actor, action: "guard.fail", target: finding.id, detail: { remedy, error } });
      await notify(sql, "changes");
    }
  }
}
