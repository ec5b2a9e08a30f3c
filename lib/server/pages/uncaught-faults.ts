import { AsyncLocalStorage } from "node:async_hooks";
import { writeSync } from "node:fs";
import { inspect } from "node:util";
import { withoutPasswords } from "../../model/masking/mask-url";
import { jsonLogLine, logsAreJson } from "../../runtime/logger";

const rendering = new AsyncLocalStorage<true>();

function exitUnlessRendering(error: unknown): void {
  if (rendering.getStore()) return;
  try {
    const text = withoutPasswords(inspect(error));
    writeSync(process.stderr.fd, logsAreJson() ? jsonLogLine("error", "process", text) : `${text}\n`);
  } finally {
    process.exit(1);
  }
}

/**
 * Next listens for uncaught faults and carries on. A node or a console in the same process would then run on half
 * broken, with its lease renewed and its jobs never rescued. Call this before Next is loaded.
 */
export function keepFaultsFatal(): void {
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.off(event, exitUnlessRendering).on(event, exitUnlessRendering);
  }
}

/** A fault that `render` leaves uncaught, now or later, is left for Next to log: it concerns one page. */
export function asPage<T>(render: () => T): T {
  return rendering.run(true, render);
}
