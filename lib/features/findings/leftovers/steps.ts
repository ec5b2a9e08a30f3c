import type postgres from "postgres";
import { transaction, type Queryable } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { takeLock } from "../../../../db/locks";
import { SignalboxError } from "../../../model/errors";
import { sumOf } from "../../../model/lists";
import { cameLater, hasDone, sentences, type Effect } from "../../../model/text/effects";
import { counted, formatCount } from "../../../model/text/words";
import { loadParts } from "../../../runtime/feature";
import type { BulkTargetName } from "../../../server/bulk/model/api";
import { planBulk, type OwnRequest } from "../../../server/bulk/plan-bulk";
import { startBulk } from "../../../server/bulk/start-bulk";
import { confirmedIn, readIdSet, type IdSet } from "../../../server/plans/id-set";
import { confirmedRows, type Rows } from "../../../server/plans/plan";
import { NOUNS } from "../model/leftovers";
import { plannedIds, type RemedyCall, type StepHandlers } from "../remedies/step";
import { readFinding, type StoredFinding } from "../stored-finding";
import type { LeftoverPart } from "./part";
import { selectGiven, selectLeft } from "./select-left";

declare module "../model/remedy" {
  interface StepFields {
    "rerun-leftovers": { findingId: string; target: BulkTargetName };
    "dismiss-leftovers": { findingId: string };
  }
}

/** Of one remedy. Its preview gives the count, and the rest stay with the finding. */
const MOST_AT_ONCE = 100_000;

/** Says who came first, to one who finds nothing left to do. */
export function lastApplied({ applied }: StoredFinding): string {
  const last = applied.at(-1);
  return last ? `The last remedy was applied by ${last.by}: ${last.message}` : "";
}

/** Those that were planned, if there was a plan, and how many others are left. */
async function readLeft(
  sql: Queryable,
  part: LeftoverPart,
  findingId: string,
  planned?: IdSet,
): Promise<{ ids: string[]; later: number }> {
  const [left] = await indexedRead(
    sql,
    (tx) => tx<[{ ids: string[]; later: number }]>`
    with given as materialized (${selectGiven(tx, part, [findingId], MOST_AT_ONCE)})
    select coalesce(json_agg(id::text) filter (where planned), '[]') as ids, (count(*) filter (where not planned))::int as later
    from (select id, ${confirmedIn(tx, planned)} as planned from (${selectLeft(tx, part)}) l) l`,
  );
  return left;
}

async function partFor({ features }: RemedyCall, target: BulkTargetName): Promise<LeftoverPart> {
  const part = (await loadParts(features, "leftovers")).find((each) => each.target === target);
  if (!part) throw new SignalboxError("conflict", `This version cannot rerun ${target}.`);
  return part;
}

/** Findings may share leftovers, so all these actions take turns, and each sees what the one before it did. */
function inTurn<T>({ sql }: RemedyCall, work: (tx: postgres.TransactionSql) => Promise<T>): Promise<T> {
  return transaction(sql, async (tx) => {
    await takeLock(tx, "leftover");
    return work(tx);
  });
}

async function alreadyDone(tx: Queryable, findingId: string): Promise<SignalboxError> {
  const said = "Nothing was done, since they have been rerun or dismissed already";
  return new SignalboxError("conflict", sentences(said, lastApplied(await readFinding(tx, findingId))));
}

function rerunOf(finding: string, target: BulkTargetName, ids: string[]): OwnRequest {
  return { target, action: "rerun", filter: { finding }, ids };
}

const skipped = (skips: { reason: string; count: number }[]): string =>
  sentences(...skips.map(({ reason, count }) => `Skips ${formatCount(count)}: ${reason.toLowerCase()}`));

export const leftoverSteps: StepHandlers = {
  "rerun-leftovers": {
    async plan(call, { findingId, target }) {
      const { ids } = await readLeft(call.sql, await partFor(call, target), findingId);
      const { rows, fitting, skips } = await planBulk(call, rerunOf(findingId, target, ids));
      return { rows, effects: [["rerun", fitting, NOUNS[target]]], note: skipped(skips) };
    },
    run: (call, { findingId, target }) =>
      inTurn(call, async (tx) => {
        const { ids, later } = await readLeft(tx, await partFor(call, target), findingId, plannedIds(call));
        if (ids.length === 0) throw await alreadyDone(tx, findingId);
        const request = rerunOf(findingId, target, ids);
        const bulk = await startBulk({ ...call, sql: tx }, request);
        const began = bulk.total - bulk.skipped;
        if (began === 0) {
          const { skips } = await planBulk({ ...call, sql: tx }, request);
          throw new SignalboxError("conflict", sentences("None can be rerun now", skipped(skips)));
        }
        const others = later + bulk.skipped;
        const did = sentences(
          `began to rerun ${counted(began, NOUNS[target])}`,
          others > 0 && `Left ${formatCount(others)} alone`,
        );
        return { did, bulkId: bulk.id };
      }),
  },

  "dismiss-leftovers": {
    async plan({ sql, features }, { findingId }) {
      const rows: Rows = {};
      const effects: Effect[] = [];
      for (const part of await loadParts(features, "leftovers")) {
        const { ids } = await readLeft(sql, part, findingId);
        rows[part.target] = await readIdSet(sql, sql`select unnest(${ids}::int8[]) as id`);
        effects.push(["stop reporting", ids.length, NOUNS[part.target]]);
      }
      return { rows, effects };
    },
    run: (call, { findingId }) =>
      inTurn(call, async (tx) => {
        const parts = await loadParts(call.features, "leftovers");
        const planned = confirmedRows(
          call.plan,
          call.intent,
          parts.map(({ target }) => target),
        );
        const done = [];
        for (const part of parts) {
          const { ids, later } = await readLeft(tx, part, findingId, planned?.[part.target]);
          if (ids.length > 0) await part.dismiss(tx, ids);
          done.push({ target: part.target, count: ids.length, later });
        }
        const did = hasDone(done.map(({ target, count }) => ["stop reporting", count, NOUNS[target]]));
        if (!did) throw await alreadyDone(tx, findingId);
        const message = sentences(did, cameLater(sumOf(done, ({ later }) => later)));
        await call.audit(tx, { action: "finding.dismiss", target: findingId, detail: { message } });
        return { did: message };
      }),
  },
};
