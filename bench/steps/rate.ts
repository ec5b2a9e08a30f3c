import { countOf, STEP_NAMES, type Contender, type Work } from "../peers/contender";
import { Databases } from "../peers/databases";
import { dbos } from "../peers/dbos";
import { signalbox } from "../peers/signalbox";
import { tableOf } from "../peers/table";
import { drain, RATE, type Trial } from "../peers/trials";
import { setting, whole } from "../support/report";

const JOBS = setting("JOBS", 10_000);
const RUNS = setting("RUNS", 3);
const WORK: Work = { tasks: 1, queues: 1, handler: "instant", steps: true };

const OURS = "signalbox.step where state = 'completed'";
const THEIRS = "dbos.operation_outputs";

const ONLY = (process.env.ONLY ?? "").toLowerCase().split(",");
/** The first two run 8 jobs at once, and the others hundreds. */
const CONTENDERS = [
  { contender: signalbox(), work: WORK, steps: OURS },
  { contender: dbos("8 at once"), work: WORK, steps: THEIRS },
  { contender: { ...signalbox(), name: "Signalbox, `io: true`" }, work: { ...WORK, io: true }, steps: OURS },
  { contender: dbos("tuned"), work: WORK, steps: THEIRS },
].filter(({ contender }) => ONLY.some((part) => contender.name.toLowerCase().includes(part)));

/** Drains of jobs whose steps do nothing, so that all the time is the engine's. */
export async function measureRate(): Promise<void> {
  const databases = new Databases(WORK, () =>
    Array.from({ length: JOBS }, (_, n) => ({ task: "task0", payload: { n } })),
  );
  const results = new Map(CONTENDERS.map(({ contender }): [Contender, Trial[]] => [contender, []]));
  try {
    for (let run = 0; run < RUNS; run++) {
      for (const { contender, work, steps } of run % 2 ? CONTENDERS.toReversed() : CONTENDERS) {
        await databases.withCopy(contender, async (database) => {
          const trial = await drain(contender, database, work, JOBS);
          const stored = await countOf(database.sql, steps);
          if (stored !== JOBS * STEP_NAMES.length)
            throw new Error(`${contender.name} stored ${stored} steps`);
          const figures = { "Steps a second": (trial.figures[RATE] ?? NaN) * STEP_NAMES.length };
          results.get(contender)?.push({ ...trial, figures });
        });
      }
    }
  } finally {
    await databases.close();
  }
  console.log(`\n### ${whole(JOBS)} jobs of ${STEP_NAMES.length} steps\n\n${tableOf(results)}`);
}
