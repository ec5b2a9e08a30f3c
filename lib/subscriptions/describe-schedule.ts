import cronstrue from "cronstrue";

/** "At 08:30, only on Monday". An expression that cronstrue cannot read is its own description. */
export function describeCron(cron: string): string {
  try {
    return cronstrue.toString(cron.trim().replace(/#L/gi, "L"), { use24HourTimeFormat: true });
  } catch {
    return cron;
  }
}
