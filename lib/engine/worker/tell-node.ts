import { writeSync } from "node:fs";
import { writeDoneLine } from "../protocol/worker-lines";
import { MESSAGES_FD, type Ending, type WorkerMessage } from "../protocol/worker-protocol";

/** Returns once the node can read it. `process.send` would lose a result if the next job spun. */
export function tellNode(message: WorkerMessage): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let written = 0; written < bytes.length;) written += writeSync(MESSAGES_FD, bytes, written);
}

export function tellDone(seq: number, from: number, to: number, aborted: boolean, ending: Ending): void {
  if (aborted || (ending.result ?? ending.turn ?? ending.error) !== undefined)
    return tellNode({ type: "done", seq, from, to, aborted: aborted || undefined, ...ending });
  // A line this short is never written in part.
  writeSync(MESSAGES_FD, writeDoneLine(seq, from, to));
}
