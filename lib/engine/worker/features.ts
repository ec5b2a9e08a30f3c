import { renderDelivery, type SendDelivery } from "../../features/subscriptions";
import { SEND_TASK, type Config } from "../../model/config";
import { PermanentError } from "../../model/errors";
import { WRITE_TASK } from "../../model/sync";
import type { JobContext } from "../../model/task";
import type { WorkerSetup } from "../protocol/worker-protocol";
import type { Connections } from "./connections";
import type { Around, Handler } from "./run-task";
import { writeHandler } from "./sync-writes";

export interface WorkerFeatures {
  /** The built-in tasks, by name. */
  handlers: Record<string, Handler>;
  around: Around;
}

/** What the send task does when someone enqueues it by name. A delivery's job never comes here. */
const sendWithoutDelivery: Handler = {
  run(): never {
    throw new PermanentError(`${SEND_TASK} runs only as a step of a delivery`);
  },
};

/** Where features are wired into a worker. */
export function workerFeatures(config: Config, setup: WorkerSetup, connections: Connections): WorkerFeatures {
  const { configFolder } = setup;
  const write = writeHandler(config, connections);
  let sender: Promise<SendDelivery> | undefined;

  async function send(deliveryId: string, ctx: JobContext): Promise<unknown> {
    // Most workers never send, and need not load a mail library.
    sender ??= import("../../features/subscriptions/send-delivery").then(({ createSender }) =>
      createSender(config.deliveries, configFolder),
    );
    return (await sender)(deliveryId, ctx);
  }

  return {
    handlers: { [SEND_TASK]: sendWithoutDelivery },
    around(order, ctx, run): Promise<unknown> {
      const { deliveryId, task } = order;
      if (task === WRITE_TASK) return write(order, ctx);
      if (deliveryId === null) return run();
      return task === SEND_TASK ? send(deliveryId, ctx) : renderDelivery(deliveryId, ctx, run);
    },
  };
}
