import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { sentences, willDo, type Effect } from "../../../model/effects";
import { SignalboxError } from "../../../model/errors";
import { writeAudit, type AuditNote } from "../../../server/audit/write-audit";
import { confirmedRows, writePlan, type Intent, type Rows } from "../../../server/plans/plan";
import { lookAgain } from "../look-again";
import type { RemedyResult } from "../model/api";
import type { Offer } from "../model/remedy";
import { readFinding, toRemedy, type StoredFinding } from "../stored-finding";
import { intentOfStep, planStep } from "./plan-step";
import { runStep, type StepResult } from "./run-step";

const APPLIED_KEPT = 20;

export interface RemedyRequest {
  findingId: string;
  remedyId: string;
  /** For the audit log: a user, or a guard. */
  actor: string;
  dryRun?: boolean;
  /** Of a dry run. Without it, as under a guard, the remedy acts on what matches now. */
  plan?: string;
}

/** The remedy with the counts and jobs of this moment. If the cause is out of sight just now, as last offered. */
async function currentOffer(sql: Sql, finding: StoredFinding, remedyId: string): Promise<Offer> {
  if (finding.closedAt)
    throw new SignalboxError("conflict", `Finding ${finding.id} has closed: its cause is gone.`);
  const { remedies } = (await lookAgain(sql, finding)) ?? finding;
  const offer = remedies.find(({ id }) => id === remedyId);
  if (offer) return offer;
  const offered = remedies.map(({ id }) => id).join(", ") || "none";
  throw new SignalboxError(
    "not_found",
    `Finding ${finding.id} has no remedy "${remedyId}". It offers: ${offered}.`,
  );
}

/** The offer's own counts may be capped or seconds old, so those of the plan take their place. */
async function previewRemedy(sql: Sql, offer: Offer): Promise<RemedyResult> {
  const actions: [Intent, Rows][] = [];
  let effects: Effect[] | undefined;
  for (const step of offer.steps ?? []) {
    const planned = await planStep(sql, step);
    actions.push([intentOfStep(step), planned.rows]);
    if (planned.effects) effects = [...(effects ?? []), ...planned.effects];
  }
  const onRule = offer.steps?.some((step) => "rule" in step);
  const preview = effects
    ? sentences(willDo(effects) || (!onRule && "Nothing is left to act on"), offer.note)
    : offer.preview;
  const remedy = toRemedy({ ...offer, preview });
  return { remedy, applied: false, message: preview, bulkId: null, plan: writePlan(...actions) };
}

/** Applies a remedy of an open finding, and audits it. It needs only a pool, so it works in any process. */
export async function applyRemedy(
  sql: Sql,
  { findingId, remedyId, actor, dryRun, plan }: RemedyRequest,
): Promise<RemedyResult> {
  const finding = await readFinding(sql, findingId);
  const offer = await currentOffer(sql, finding, remedyId);
  if (dryRun) return previewRemedy(sql, offer);
  if (!offer.steps) throw new SignalboxError("conflict", `"${remedyId}" needs a person. ${offer.preview}`);
  // Before the first step, so that a remedy which has changed is not applied by half.
  for (const step of offer.steps) confirmedRows(plan, intentOfStep(step), []);

  const write = (tx: Queryable, note?: AuditNote): Promise<void> =>
    writeAudit(tx, {
      action: "finding.remedy",
      ...note,
      actor,
      detail: { ...note?.detail, finding: findingId },
    });
  const audit = Object.assign(write, { skip: () => {} });
  const results: StepResult[] = [];
  for (const step of offer.steps) results.push(await runStep({ sql, actor, audit }, step, plan));
  const message = sentences(...results.map(({ did }) => did));

  await transaction(sql, async (tx) => {
    const [row] = await tx<[Pick<StoredFinding, "applied"> & { now: Date }]>`
      select applied, now() from signalbox.finding where id = ${findingId}::int8 for update`;
    const applied = [...row.applied, { remedy: remedyId, by: actor, at: row.now.toISOString(), message }];
    await tx`
      update signalbox.finding set applied = ${JSON.stringify(applied.slice(-APPLIED_KEPT))}::text::json
      where id = ${findingId}::int8`;
    await audit(tx, { target: findingId, detail: { kind: finding.kind, remedy: remedyId, message } });
  });
  const bulkId = results.findLast((result) => result.bulkId)?.bulkId ?? null;
  return { remedy: toRemedy(offer), applied: true, message, bulkId };
}
