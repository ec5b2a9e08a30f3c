import type { Finding } from "../findings/model/api";
import { RUNBOOK } from "../findings/model/runbook";
import type { Guard } from "./model/config";

const PREFIX = "guard:";

/** As the audit log and the finding name it. */
export function guardActor(name: string): string {
  return PREFIX + name;
}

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
