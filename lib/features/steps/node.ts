import type { NodePart } from "../../engine/node/node-part";
import { answerWorkers } from "./journal/answer-workers";
import { startMessageExpiry } from "./messages/expire-messages";
import { startWaking } from "./waits/wake-chore";

export const node: NodePart = {
  chores: [
    { start: answerWorkers },
    { start: startWaking, wakeOn: "steps", unlessHeld: true },
    { start: startMessageExpiry, unlessHeld: true },
  ],
};
