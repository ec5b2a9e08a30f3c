import { cameLater, sentences } from "../../model/text/effects";
import { counted } from "../../model/text/words";
import type { BulkRequest } from "../../server/bulk/model/api";
import { bulkEffects, bulkNoun, bulkVerb } from "../../server/bulk/model/effects";
import { confirmedForBulk, planBulk, planKeyOf } from "../../server/bulk/plan-bulk";
import { startBulk } from "../../server/bulk/start-bulk";
import { leftoverSteps } from "./leftovers/steps";
import type { StepHandlers } from "./remedies/step";

declare module "./model/remedy" {
  interface StepFields {
    bulk: { request: BulkRequest };
  }
}

export const remedySteps: StepHandlers = {
  ...leftoverSteps,
  bulk: {
    intent: ({ request }) => planKeyOf(request),
    async plan(call, { request }) {
      const { rows, fitting, workItems } = await planBulk(call, request);
      return { rows, effects: bulkEffects(request, fitting, workItems) };
    },
    async run(call, { request }) {
      const bulk = await startBulk(call, request, confirmedForBulk(call.plan, call.intent));
      const rows = counted(bulk.total - bulk.skipped, bulkNoun(bulk));
      return { did: sentences(`began to ${bulkVerb(bulk)} ${rows}`, cameLater(bulk.later)), bulkId: bulk.id };
    },
  },
};
