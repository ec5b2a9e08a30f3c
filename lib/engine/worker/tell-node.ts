import { writeSync } from "node:fs";
import { writeJournal } from "../protocol/journal";
import { writeDoneLine } from "../protocol/worker-lines";
import { JOURNAL_FD, MESSAGES_FD, type Ending, type WorkerMessage } from "../protocol/worker-protocol";

/** While jobs go to the journal, one this often goes through the pipe, which has the node read the others. */
const RING_EVERY_MS = 2;

let rungAt = -Infinity;
/** The journal must not overtake what the pipe has of the same job. */
let hasToldSince = false;

/** Returns once the node can read it. `process.send` would lose a result if the next job spun. */
export function tellNode(message: WorkerMessage): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let written = 0; written < bytes.length;) written += writeSync(MESSAGES_FD, bytes, written);
  hasToldSince = true;
}

/** With `canWait`, another job follows at once, and the node need not hear of this one yet. */
export function tellDone(
  seq: number,
  from: number,
  to: number,
  aborted: boolean,
  ending: Ending,
  canWait: boolean,
): void {
  const isPlain = !aborted && (ending.result ?? ending.turn ?? ending.error ?? ending.cutOff) === undefined;
  if (
    isPlain &&
    canWait &&
    !hasToldSince &&
    to - rungAt < RING_EVERY_MS &&
    writeJournal(JOURNAL_FD, seq, from, to)
  )
    return;
  // A line this short is never written in part.
  if (isPlain) writeSync(MESSAGES_FD, writeDoneLine(seq, from, to));
  else tellNode({ type: "done", seq, from, to, aborted: aborted || undefined, ...ending });
  [rungAt, hasToldSince] = [to, false];
}
