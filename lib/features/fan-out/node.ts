import type { NodePart } from "../../engine/node/node-part";
import { startAdvancing, startFanOutExpiry } from "./fan-out-chores";

export const node: NodePart = {
  chores: [
    { start: startAdvancing, wakeOn: "fan-outs" },
    { start: startFanOutExpiry, unlessHeld: true },
  ],
};
