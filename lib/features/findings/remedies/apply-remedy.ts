import { transaction, type Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { sentences, willDo } from "../../../model/text/effects";
import { loadParts } from "../../../runtime/feature";
import { writeAudit, type AuditNote } from "../../../server/audit/write-audit";
import { confirmedRows, writePlan, type Intent, type Rows } from "../../../server/plans/plan";
import { readLeftovers } from "../leftovers/read-leftovers";
import { lastApplied } from "../leftovers/steps";
import { recordingStops } from "../leftovers/stops";
import type { RemedyResult } from "../model/api";
import type { Offer, RemedyStep, StepFields } from "../model/remedy";
import { readFinding, toRemedy, type StoredFinding } from "../stored-finding";
import { detectAgain } from "../watcher/preview-pass";
import type { RemedyCall, StepCall, StepHandler, StepHandlers, StepPlan, StepResult } from "./step";

const APPLIED_KEPT = 20;

interface RemedyRequest {
  findingId: string;
  remedyId: string;
  dryRun?: boolean;
  /** Of a dry run. Without it, as under a guard, the remedy acts on what matches now. */
  plan?: string;
}

async function leftoverOffer(
  { sql, features }: Omit<RemedyCall, "actor">,
  finding: StoredFinding,
  remedyId: string,
): Promise<Offer> {
  const { offers = [] } = (await readLeftovers(sql, features, [finding])).get(finding.id) ?? {};
  const offer = offers.find(({ id }) => id === remedyId);
  if (offer) return offer;
  const left =
    offers.length > 0
      ? `For what it left, it offers: ${offers.map(({ id }) => id).join(", ")}`
      : "Nothing is left to rerun, release or dismiss";
  throw new SignalboxError(
    "conflict",
    sentences(`Finding ${finding.id} has closed: its cause is gone`, left, lastApplied(finding)),
  );
}

/** The remedy with the counts and jobs of this moment. If the cause is out of sight just now, as last offered. */
async function currentOffer(
  { sql, features }: RemedyCall,
  finding: StoredFinding,
  remedyId: string,
): Promise<Offer> {
  if (finding.closedAt) return leftoverOffer({ sql, features }, finding, remedyId);
  const { remedies } = (await detectAgain(sql, features, finding)) ?? finding;
  const offer = remedies.find(({ id }) => id === remedyId);
  if (offer) return offer;
  const offers = `It offers: ${remedies.map(({ id }) => id).join(", ") || "none"}.`;
  // Read again, since whoever has just applied it may have done so during the detection.
  const latest = await readFinding(sql, finding.id);
  const wasOffered =
    finding.remedies.some(({ id }) => id === remedyId) ||
    latest.applied.some(({ remedy }) => remedy === remedyId);
  if (wasOffered) {
    const gone = `Finding ${finding.id} no longer offers "${remedyId}", so nothing was done`;
    throw new SignalboxError("conflict", sentences(gone, lastApplied(latest), offers));
  }
  throw new SignalboxError("not_found", `Finding ${finding.id} has no remedy "${remedyId}". ${offers}`);
}

interface BoundStep {
  intent: Intent;
  plan(call: RemedyCall): Promise<StepPlan> | undefined;
  run(call: StepCall): Promise<StepResult>;
}

function bindStep<Name extends keyof StepFields>(handlers: StepHandlers, step: RemedyStep<Name>): BoundStep {
  const handler: StepHandler<RemedyStep<Name>> | undefined = handlers[step.do];
  if (!handler) throw new SignalboxError("conflict", `This version cannot carry out the step "${step.do}".`);
  return {
    intent: handler.intent?.(step) ?? { ...step, ids: undefined },
    plan: (call) => handler.plan?.(call, step),
    run: (call) => handler.run(call, step),
  };
}

/** The offer's own counts may be capped or seconds old, so those of the plan take their place. */
async function previewRemedy(call: RemedyCall, offer: Offer, steps: BoundStep[]): Promise<RemedyResult> {
  const actions: [Intent, Rows][] = [];
  const plans: StepPlan[] = [];
  for (const step of steps) {
    const planned = await step.plan(call);
    actions.push([step.intent, planned?.rows ?? {}]);
    if (planned) plans.push(planned);
  }
  const ifNoRows = !plans.some((each) => each.actsWithoutRows) && "Nothing is left to act on";
  const preview =
    plans.length > 0
      ? sentences(
          willDo(plans.flatMap(({ effects }) => effects)) || ifNoRows,
          ...plans.map(({ note }) => note),
          offer.note,
        )
      : offer.preview;
  const remedy = toRemedy({ ...offer, preview });
  return { remedy, applied: false, message: preview, bulkId: null, plan: writePlan(...actions) };
}

/** Applies a remedy of a finding, and audits it. It needs only a pool, so it works in any process. */
export async function applyRemedy(
  call: RemedyCall,
  { findingId, remedyId, dryRun, plan }: RemedyRequest,
): Promise<RemedyResult> {
  const { sql, actor } = call;
  const finding = await readFinding(sql, findingId);
  const offer = await currentOffer(call, finding, remedyId);
  const handlers: StepHandlers = Object.assign({}, ...(await loadParts(call.features, "remedySteps")));
  const steps = (offer.steps ?? []).map((step) => bindStep(handlers, step));
  if (dryRun) return previewRemedy(call, offer, steps);
  if (!offer.steps) throw new SignalboxError("conflict", `"${remedyId}" needs a person. ${offer.preview}`);
  // Before the first step, so that a remedy which has changed is not applied by half.
  for (const { intent } of steps) confirmedRows(plan, intent, []);

  const write = (tx: Queryable, note?: AuditNote): Promise<void> => {
    const detail = { ...note?.detail, finding: findingId };
    return writeAudit(tx, { action: "finding.remedy", ...note, actor, detail });
  };
  const audit = Object.assign(write, { skip: () => {} });
  const runs = steps.map(
    ({ intent, run }) =>
      () =>
        run({ ...call, audit, plan, intent }),
  );
  const results = await recordingStops(sql, findingId, actor, runs);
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
