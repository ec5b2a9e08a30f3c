import type { Sql } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { messageOf } from "../../model/errors";
import { readOpenFindings, toFinding } from "../findings";
import type { Finding } from "../findings/model/api";
import { coolDownCause, guardActor, isGuardFor } from "./guard-match";
import type { Guard } from "./model/config";

export interface GuardActions {
  /** Resolves with what it did. */
  apply(finding: Finding, remedy: string, actor: string): Promise<string>;
  /** Records a try that failed. One that works is audited as any remedy is. */
  auditFailure(actor: string, finding: Finding, detail: Record<string, unknown>): Promise<void>;
}

/** True for one caller only: a guard acts once on a finding, and then rests from that cause for its cool-down. */
async function takeTurn(sql: Sql, guard: Guard, finding: Finding): Promise<boolean> {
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

export async function runGuards(sql: Sql, guards: readonly Guard[], actions: GuardActions): Promise<void> {
  for (const finding of (await readOpenFindings(sql)).map(toFinding).filter(isUnattended)) {
    for (const guard of guards.filter((each) => isGuardFor(each, finding))) {
      if (!(await takeTurn(sql, guard, finding))) continue;
      const actor = guardActor(guard.name);
      const outcome = await actions.apply(finding, guard.remedy, actor).then(
        (message) => ({ message, error: null }),
        (error: unknown) => ({ message: null, error: messageOf(error) }),
      );
      await sql`
        update signalbox.guard_run set message = ${outcome.message}, error = ${outcome.error}
        where guard = ${guard.name} and finding_id = ${finding.id}`;
      if (outcome.error !== null)
        await actions.auditFailure(actor, finding, { remedy: guard.remedy, error: outcome.error });
      await notify(sql, "changes");
    }
  }
}
