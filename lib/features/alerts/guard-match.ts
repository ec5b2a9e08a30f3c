import { withoutErrorHash } from "../findings";
import type { Finding } from "../findings/model/api";
import type { Guard } from "./model/config";

const PREFIX = "guard:";

/** As the audit log and the finding name it. */
export function guardActor(name: string): string {
  return PREFIX + name;
}

export function describeActor(actor: string): string {
  return actor.startsWith(PREFIX) ? `The guard "${actor.slice(PREFIX.length)}"` : actor;
}

/** What a guard leaves alone for its cool-down. A rerun may fail with another error, and must not be rerun for that. */
export function coolDownCause({ cause }: Finding): string {
  return withoutErrorHash(cause);
}

export function isGuardFor(guard: Guard, { kind, subject, remedies }: Finding): boolean {
  return (
    guard.kind === kind &&
    (guard.subject ?? subject.name) === subject.name &&
    remedies.some(({ id, type }) => id === guard.remedy && type === "action")
  );
}
