import type { WorkerPart } from "../../engine/worker/worker-part";
import { SEND_TASK } from "../../model/config/config";
import { PermanentError } from "../../model/errors";
import type { SendDelivery } from "./sending/send-delivery";

let renderer: Promise<typeof import("./sending/render-delivery")> | undefined;
let sender: Promise<SendDelivery> | undefined;

export const worker: WorkerPart = {
  tasks: {
    async [SEND_TASK]({ deliveryId }, ctx, { config, setup }) {
      // Someone has enqueued it by name.
      if (deliveryId === null) throw new PermanentError(`${SEND_TASK} runs only as a step of a delivery`);
      // Most workers never send, and need not load a mail library.
      sender ??= import("./sending/send-delivery").then(({ createSender }) =>
        createSender(config.deliveries, setup.configFolder),
      );
      return (await sender)(deliveryId, ctx);
    },
  },
  around: ({ deliveryId }, ctx, run) =>
    deliveryId === null
      ? run()
      : (renderer ??= import("./sending/render-delivery")).then(({ renderDelivery }) =>
          renderDelivery(deliveryId, ctx, run),
        ),
  spanAttributes: ({ deliveryId }) => ({ "signalbox.delivery.id": deliveryId ?? undefined }),
};
