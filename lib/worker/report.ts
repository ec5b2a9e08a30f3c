import { writeSync } from "node:fs";
import { REPORTS_FD, type Report } from "../model/worker-protocol";

/** Returns once the node can read it. `process.send` would lose a result if the next job spun. */
export function report(message: Report): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let written = 0; written < bytes.length;) written += writeSync(REPORTS_FD, bytes, written);
}
