import { transaction, type Sql } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { compact } from "../../../model/lists";
import { monotonic } from "../../../runtime/clock";
import { loadParts, type Feature } from "../../../runtime/feature";
import type { Log } from "../../../runtime/logger";
import { startLoop, type Loop } from "../../../runtime/loop";
import { loadDetectors, type Detector } from "../detector";
import { oneWithLeftovers } from "../leftovers/read-leftovers";
import { expireFindings } from "../leftovers/tend";
import type { FindingListener } from "../listeners";
import { asViewersSee } from "../mask-finding";
import { readFinding, readOpenFindings, type StoredFinding } from "../stored-finding";
import { thresholdsOf } from "../thresholds";
import { CLAIM_MS, claimPass, extendClaim, finishPass, type PassClaim } from "./claim-pass";
import { planChanges } from "./plan-changes";
import { runDetectors } from "./run-detectors";
import { seeToLeftovers } from "./see-to-leftovers";
import { endMutes, storeChange } from "./store-changes";

/** A pass that is this much overdue means that the database, or every process, was away, or that the clock stepped. */
const BREAK_MS = 4000;
const LONGEST_WAIT_MS = 2000;
const SHORTEST_WAIT_MS = 20;
const TIDY_EVERY_PASSES = 300;

type WatcherContext = Pick<Watch, "sql" | "log"> & { features: readonly Feature[] };

export interface Watch {
  sql: Sql;
  log: Log;
  detectors: readonly Detector[];
  listeners: readonly FindingListener[];
  /** For their parts in what a finding leaves. */
  features?: readonly Feature[];
}

/** Of the findings that are closing, those whose cause has closed twice before in a quarter of an hour. */
async function readRecurring(sql: Sql, open: readonly StoredFinding[]): Promise<Set<string>> {
  const causes = open.flatMap(({ cause, clearingSince }) => (clearingSince ? cause : []));
  if (causes.length === 0) return new Set();
  const rows = await sql<{ cause: string }[]>`
    select cause from signalbox.finding
    where closed_at > now() - interval '15 minutes' and cause = any (${causes}::text[])
    group by cause having count(*) >= 2`;
  return new Set(rows.map(({ cause }) => cause));
}

/** Returns the milliseconds until the next pass is due. */
async function runPass(watch: Watch, claim: PassClaim): Promise<number> {
  const { sql, log, features = [] } = watch;
  const { now, state } = claim;
  const startedAt = monotonic();
  const [settings, open] = await Promise.all([readCatalogue(sql), readOpenFindings(sql)]);
  const { interval, keep } = thresholdsOf(settings);
  if (Math.abs(now - state.passedAt) > interval + BREAK_MS)
    Object.assign(state, { watchedSince: now, pending: [], failing: {} });

  let extendedAt = startedAt;
  async function beforeEach(): Promise<void> {
    if (monotonic() - extendedAt < CLAIM_MS / 4) return;
    extendedAt = monotonic();
    await extendClaim(sql, claim);
  }
  const given = { sql, now, settings, open, state };
  const detections = await runDetectors(watch.detectors, { ...given, log, beforeEach });
  const recurring = await readRecurring(sql, open);
  const { changes, pending } = planChanges(detections, { ...given, recurring });
  if (state.passes % TIDY_EVERY_PASSES === 0) await expireFindings(sql, keep);
  await seeToLeftovers({ sql, log, features, beforeEach }, claim, changes);
  Object.assign(state, { pending, passes: state.passes + 1, passedAt: now + monotonic() - startedAt });

  if (open.length + changes.length === 0) await finishPass(sql, claim, interval, false);
  else
    await transaction(sql, async (tx) => {
      if (!(await finishPass(tx, claim, interval, changes.length > 0))) return;
      const told = [];
      for (const change of changes) told.push(await storeChange(tx, change, new Date(now)));
      const unmuted = await endMutes(tx);
      // A mute that ran out while its cause had no finding is no news.
      const wasOpen = unmuted.filter(({ id }) => open.some((finding) => finding.id === id));
      for (const { type, id } of compact([...told, ...wasOpen])) {
        const finding = asViewersSee(
          await oneWithLeftovers(tx, features, await readFinding(tx, id)),
          settings.engine,
        );
        for (const listener of watch.listeners) await listener.onChange(tx, { type, finding });
      }
      for (const listener of watch.listeners) await listener.afterPass?.(tx, settings);
    });
  return interval;
}

/** Runs a pass if one is due and no other process has taken it. Returns how long to wait before asking again. */
export async function watchOnce(watch: Watch): Promise<number> {
  const claim = await claimPass(watch.sql);
  const waitMs = typeof claim === "number" ? claim : await runPass(watch, claim);
  return Math.min(Math.max(Math.ceil(waitMs) + 1, SHORTEST_WAIT_MS), LONGEST_WAIT_MS + SHORTEST_WAIT_MS);
}

/** Every node and console runs this. Only one makes each pass, so the detectors cost the same however many there are. */
export function startWatcher({ sql, log, features }: WatcherContext): Loop {
  let stopped = false;
  // A stop closes the connections under a pass, and its detectors' faults are then no news.
  const warn: Log["warn"] = (...parts) => void (stopped || log.warn(...parts));
  const parts = Promise.all([loadDetectors(features), loadParts(features, "findingListener")]);
  async function pass(): Promise<number> {
    const [detectors, listeners] = await parts;
    return watchOnce({ sql, log: { ...log, warn }, detectors, listeners, features });
  }
  const loop = startLoop({ name: "look for findings", intervalMs: LONGEST_WAIT_MS, log, pass });
  return {
    ...loop,
    stop(): Promise<void> {
      stopped = true;
      return loop.stop();
    },
  };
}
