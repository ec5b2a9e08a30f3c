// Compares what producers were told with what handlers and the receiver recorded, and with what is stored.
// It imports nothing of the engine.
import { overlaps, tally, wasFrozen, type Check } from "./cases";
import type { Evidence } from "./evidence";
import { ORDER_CHECKS } from "./orders/check";

export interface Verdict {
  promise: string;
  /** How many cases it was put to. */
  checked: number;
  violations: string[];
}

const EVERY_MS = 2000;

const CHECKS: Record<string, Check> = {
  *"No committed job is lost"({ told, runs, jobs }) {
    for (const [mark, { task, id = runs.get(mark)?.[0]?.jobId ?? "" }] of told.committed) {
      const state = jobs.get(id)?.state;
      if (task === "hog" || (state === "killed" && told.killsAsked.has(id))) continue;
      const ran = runs.get(mark)?.some((run) => run.jobId === id && run.returned) ?? false;
      yield (!ran || state !== "completed") && `${task} job ${id} (${mark}): ran ${ran}, stored as ${state}`;
    }
  },

  *"A job that was rolled back never runs"({ told, runs }) {
    for (const mark of told.rolledBack) yield runs.has(mark) && `${mark} ran`;
  },

  *"One request is one job, with one ending and a record of each attempt"({ runs, jobs }) {
    for (const [mark, all] of runs) {
      const ids = new Set(all.map((run) => run.jobId));
      const job = jobs.get(all[0]?.jobId ?? "");
      const isWrong = ids.size !== 1 || job?.rows !== 1 || job.attempts < all.length;
      yield isWrong && `${mark} ran ${all.length} times as ${[...ids].join(", ")}: ${JSON.stringify(job)}`;
    }
  },

  *"No two attempts of a job overlap, unless a whole host froze"(evidence) {
    for (const runs of [...evidence.runs.values(), ...evidence.orders.runs.values()]) {
      const overlap = [...overlaps(evidence, runs)].find(({ excused }) => !excused);
      yield overlap && JSON.stringify(overlap.pair);
    }
  },

  *"A killed job has stopped, and is not retried"(evidence) {
    const { told, runs, jobs } = evidence;
    for (const [mark, { id = "" }] of told.committed) {
      const at = told.kills.get(id);
      if (at === undefined) continue;
      const alive = runs.get(mark)?.some((run) => run.to > at && !wasFrozen(evidence, run));
      yield (
        (alive || jobs.get(id)?.state !== "killed") && `job ${id}: alive ${alive}, ${jobs.get(id)?.state}`
      );
    }
  },

  *"A handler that eats memory fails alone, and says why"({ told, jobs }) {
    for (const { task, id = "" } of told.committed.values()) {
      if (task === "hog")
        yield !/memory/i.test(String(jobs.get(id)?.texts)) && JSON.stringify([id, jobs.get(id)]);
    }
  },

  *"Each row that was written has its rule's job"({ watched, runs }) {
    for (const mark of watched) yield !runs.get(mark)?.some((run) => run.returned) && `row ${mark} has none`;
  },

  *"A sync write is stored, through its rule, if and only if its caller was told so"({ told, stamped }) {
    for (const [mark, written] of told.writes) {
      yield (
        stamped.get(mark) !== (written || undefined) && `${mark}: told ${written}, stamp ${stamped.get(mark)}`
      );
    }
  },

  *"A fan-out runs each target's stages in order, and then settles"({ told, runs }) {
    const ended = (mark: string): number => runs.get(mark)?.find((run) => run.returned)?.to ?? NaN;
    const began = (mark: string): number => runs.get(mark)?.[0]?.from ?? NaN;
    for (const [mark, { task }] of told.committed) {
      if (task !== "spread") continue;
      const inOrder = [0, 1, 2, 3, 4].every(
        (target) =>
          ended(`${mark}/${target}/first`) <= began(`${mark}/${target}/second`) &&
          ended(`${mark}/${target}/second`) <= began(`${mark}/settled`),
      );
      yield !inOrder && `fan-out ${mark}`;
    }
  },

  *"Each due occurrence has one record, and arrives under one id"({ told, deliveries, received }) {
    const { names, from, to } = told.subscriptions;
    for (const name of names) {
      for (let dueAt = Math.ceil(from / EVERY_MS) * EVERY_MS; dueAt <= to; dueAt += EVERY_MS) {
        const isIt = (each: { name: string; dueAt: number }): boolean =>
          each.dueAt === dueAt && each.name === name;
        const states = deliveries.filter(isIt).map((delivery) => delivery.state);
        const ids = new Set(received.filter(isIt).map((hook) => hook.messageId));
        yield (
          (states.join() !== "delivered" || ids.size !== 1) &&
          `${name} at ${new Date(dueAt).toISOString()}: records [${states.join()}], ids received ${ids.size}`
        );
      }
    }
  },

  *"An event is stored once"({ told, events }) {
    const stored = tally(events);
    for (const mark of new Set([...told.events, ...events])) {
      yield stored.get(mark) !== 1 && `${mark} is stored ${stored.get(mark) ?? 0} times`;
    }
  },

  *"Every waiting job has a stated reason"({ told: { waiting } }) {
    for (let index = 0; index < waiting.seen; index++) yield waiting.unexplained[index];
  },

  *"The error of a failed attempt is kept"({ told, jobs }) {
    for (const [mark, { task, id = "" }] of told.committed) {
      if (task === "flaky") yield !jobs.get(id)?.texts?.some(Boolean) && `job ${id} (${mark}) has none`;
    }
  },

  *"A payload and a result come back unchanged"({ told, jobs }) {
    for (const [mark, sent] of told.echoes) {
      const texts = jobs.get(told.committed.get(mark)?.id ?? "")?.texts ?? [""];
      yield !texts.every((text) => text === sent) && `${mark}: ${texts.join(" and ")}`;
    }
  },

  *"An operator's change stays, and is in the audit log"({ told, limit, auditedLimits }) {
    for (const set of told.limits)
      yield !auditedLimits.some((row) => row.includes(`:${set}`)) && `${set} is not audited`;
    if (told.limits.length > 0) yield (limit ?? 0) < Math.max(...told.limits) && `the limit is ${limit}`;
  },
};

export function check(evidence: Evidence): Verdict[] {
  return Object.entries({ ...CHECKS, ...ORDER_CHECKS }).map(([promise, cases]) => {
    const verdict: Verdict = { promise, checked: 0, violations: [] };
    for (const violation of cases(evidence)) {
      verdict.checked += 1;
      if (violation) verdict.violations.push(violation);
    }
    return verdict;
  });
}
