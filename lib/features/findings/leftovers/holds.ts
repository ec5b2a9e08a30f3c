import type { Queryable } from "../../../../db/connection";
import { loadParts, type Feature } from "../../../runtime/feature";
import type { StoredFinding } from "../stored-finding";
import type { Hold } from "./part";
import { reachOf } from "./reach";

export async function readHolds(sql: Queryable, features: readonly Feature[]): Promise<Hold[]> {
  return (await Promise.all((await loadParts(features, "holds")).map((read) => read(sql)))).flat();
}

/** Those that keep jobs of a finding's tasks or rules waiting, whenever they began. */
export function holdsOver(finding: StoredFinding, holds: readonly Hold[]): Hold[] {
  const own = new Set(reachOf(finding).subjects.map(({ type, name }) => `${type} ${name}`));
  return holds.filter(({ over }) => over.some(({ type, name }) => own.has(`${type} ${name}`)));
}

/** Those of them that began during the incident, and so are its to report. */
export function holdsOf(finding: StoredFinding, holds: readonly Hold[]): Hold[] {
  const [since, until] = [reachOf(finding).since, finding.closedAt?.getTime() ?? Infinity];
  return holdsOver(finding, holds).filter(({ at }) => at.getTime() >= since && at.getTime() <= until);
}
