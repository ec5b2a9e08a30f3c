import { writeSync } from "node:fs";
import { writeDoneLine } from "../protocol/worker-lines";
import { REPORTS_FD, type Ending, type Report } from "../protocol/worker-protocol";

/** Returns once the node can read it. `process.send` would lose a result if the next job spun. */
export function report(message: Report): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let written = 0; written < bytes.length;) written += writeSync(REPORTS_FD, bytes, written);
}

export function reportDone(seq: number, from: number, to: number, aborted: boolean, ending: Ending): void {
  if (aborted || (ending.result ?? ending.turn ?? ending.error) !== undefined)
    return report({ type: "done", seq, from, to, aborted: aborted || undefined, ...ending });
  // A line this short is never written in part.
  writeSync(REPORTS_FD, writeDoneLine(seq, from, to));
}
