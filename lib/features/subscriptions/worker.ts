import type { WorkerContext, WorkerPart } from "../../engine/worker/worker-part";
import { SEND_TASK } from "../../model/config/config";
import { PermanentError } from "../../model/errors";
import { isBuiltInTask } from "../../model/jobs/built-in";
import { TEST_TASK } from "./model/test-task";
import type { DeliverySender } from "./sending/send-delivery";

let renderer: Promise<typeof import("./sending/render-delivery")> | undefined;
let sender: Promise<DeliverySender> | undefined;

const loadRenderer = (): NonNullable<typeof renderer> => (renderer ??= import("./sending/render-delivery"));

/** Most workers never send, and need not load a mail library. */
const loadSender = (context: WorkerContext): Promise<DeliverySender> =>
  (sender ??= import("./sending/send-delivery").then(({ DeliverySender }) => new DeliverySender(context)));

export const worker: WorkerPart = {
  tasks: {
    async [SEND_TASK]({ deliveryId }, ctx, context) {
      // Someone has enqueued it by name.
      if (deliveryId === null) throw new PermanentError(`${SEND_TASK} runs only as a step of a delivery`);
      return (await loadSender(context)).send(deliveryId, ctx);
    },
    [TEST_TASK]: async ({ payload }, ctx, context) =>
      (await import("./test-send/run-test")).runTestJob(payload, ctx, context),
  },
  around: ({ deliveryId, payload }, ctx, run, { report = false }) =>
    deliveryId === null
      ? run()
      : loadRenderer().then(({ renderDelivery }) =>
          renderDelivery(deliveryId, ctx, run, { isReport: report, payload }),
        ),
  async prepare(task, context) {
    if (task === SEND_TASK) await (await loadSender(context)).prepare();
    else if (!isBuiltInTask(task)) await (await loadRenderer()).prepareToRender(context);
  },
  spanAttributes: ({ deliveryId }) => ({ "signalbox.delivery.id": deliveryId ?? undefined }),
};
