import { dropLine, type JobOrder } from "../../engine/protocol/worker-protocol";
import { eventRing } from "../../engine/worker/event-pipe";
import type { WorkerPart } from "../../engine/worker/worker-part";
import { messageOf } from "../../model/errors";
import { jobFields, trackedLine } from "./event-line";

/** An attempt's log tells only of the first event that it dropped. */
const warned = new WeakSet<JobOrder>();

export const worker: WorkerPart = {
  context: {
    track: (ctx, order) => (name, data) => {
      try {
        eventRing.write(`${trackedLine(jobFields(order.id, order.attempt), name, data)}\n`);
      } catch (error) {
        eventRing.write(dropLine("invalid", 1, messageOf(error)));
        if (!warned.has(order)) ctx.log.warn(`ctx.track dropped an event: ${messageOf(error)}`);
        warned.add(order);
      }
    },
  },
};
