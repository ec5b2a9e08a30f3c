// False alarms over made-up healthy weeks, and how soon a fault of the next day is named. WEEKS says how many.
import { formatDuration } from "../lib/model/duration";
import { DAY_MS, HOUR_MS, MINUTE_MS, type Faults } from "../lib/test-support/healthy-week/load";
import { Replay } from "../lib/test-support/healthy-week/replay";
import { printTable, setting, whole } from "./support/report";

const FAULTS: [keyof Faults, kind: string][] = [
  ["slowMail", "slower-than-usual"],
  ["leakingConvert", "memory-growth"],
  ["tooManyReports", "falling-behind"],
];

const rows: string[][] = [];
for (let seed = 1; seed <= setting("WEEKS", 5); seed++) {
  const replay = await Replay.start(seed);
  try {
    const alarms = await replay.play(7 * DAY_MS);
    for (const { afterMs, summary } of alarms)
      console.log(`Week ${seed}, after ${formatDuration(afterMs)}: ${summary}`);
    const row = [String(seed), whole(replay.pool.jobs), String(alarms.length)];
    await replay.play(12 * HOUR_MS);
    for (const [fault, kind] of FAULTS) {
      const named = (await replay.play(20 * MINUTE_MS, { [fault]: true })).find((each) => each.kind === kind);
      row.push(named ? formatDuration(named.afterMs) : "Never");
      await replay.play(10 * MINUTE_MS);
    }
    rows.push(row);
  } finally {
    await replay.stop();
  }
}
printTable(["Week", "Jobs", "False alarms", ...FAULTS.map(([, kind]) => kind)], rows);
