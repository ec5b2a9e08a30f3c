import type { NodePart } from "../../engine/node/node-part";
import { startAdvancing, startFanOutExpiry } from "./fan-out-chores";

export const node: NodePart = {
  chores: [
    {
      start({ sql, log, activity }) {
        const loop = startAdvancing(sql, log);
        activity.on("outcomesStored", (jobs) => jobs.some((job) => job.itemOf !== null) && loop.wake());
        return loop;
      },
      wakeOn: "fan-outs",
    },
    {
      start: ({ sql, log, settings }) => startFanOutExpiry(sql, () => settings().engine.retention, log),
      unlessHeld: true,
    },
  ],
};
