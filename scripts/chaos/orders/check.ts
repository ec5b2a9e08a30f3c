import { tally, wasFrozen, type Check } from "../cases";
import type { Run } from "../records";

/** Those of "pack", "charge" and "reserve". */
const UNDOS = ["unpack", "refund", "release"];

const firstNotes = (runs: Run[] = []): string[] => [...new Set(runs.map(({ notes }) => notes[0] ?? ""))];

export const ORDER_CHECKS: Record<string, Check> = {
  *"An order completes, or fails if it cannot be shipped"({ orders, jobs }) {
    for (const { mark, jobId, doomed } of orders.placed) {
      const { state, rows } = jobs.get(jobId) ?? {};
      const isRight = state === (doomed ? "failed" : "completed") && rows === 1;
      yield !isRight && `order ${mark}, job ${jobId}: ${state}, in ${rows} rows`;
    }
  },

  *"Each `step.sql`, and each undo of one, commits exactly once"({ orders }) {
    const commits = tally(orders.ledger);
    for (const { mark, doomed } of orders.placed) {
      for (const [name, due] of Object.entries({ reserve: true, close: !doomed, release: doomed })) {
        const count = commits.get(`${mark}/${name}`) ?? 0;
        yield count !== Number(due) && `${mark}/${name} committed ${count} times`;
      }
    }
  },

  *"No finished step runs again, and every replay gets its one result"(evidence) {
    const { runs, given } = evidence.orders;
    for (const [step, times] of given) {
      const finishedAt = times[0]?.from ?? NaN;
      const again = runs.get(step)?.filter((run) => run.from > finishedAt && !wasFrozen(evidence, run)) ?? [];
      const results = firstNotes(times);
      yield (
        (again.length > 0 || results.length > 1) &&
        `${step} ran ${again.length} more times, and gave ${JSON.stringify(results)}`
      );
    }
  },

  *"A step that is cut short repeats with the same key, which no other step has"({ orders }) {
    const owners = tally([...orders.runs.values()].flatMap(firstNotes));
    for (const [step, runs] of orders.runs) {
      const keys = firstNotes(runs);
      const isRight =
        keys.length === 1 && owners.get(keys[0] ?? "") === 1 && runs.some((run) => run.returned);
      yield !isRight && `${step}: ${JSON.stringify(runs)}`;
    }
  },

  *"Each message is taken once, or else is still kept"({ orders: { placed, given, untaken } }) {
    const taken = tally(placed.flatMap(({ mark }) => firstNotes(given.get(`${mark}/paid`))));
    const kept = tally(untaken);
    for (const { mark } of placed) {
      const [takers, copies] = [taken.get(mark) ?? 0, kept.get(mark) ?? 0];
      yield takers + copies !== 1 && `payment ${mark} was taken by ${takers} orders, and ${copies} are kept`;
    }
  },

  *"Undos run in reverse order, each to its end once, and only for a job that failed"(evidence) {
    const { placed, runs } = evidence.orders;
    for (const { mark, doomed } of placed) {
      const undos = UNDOS.map((name) => runs.get(`${mark}/${name}`) ?? []);
      const inOrder = undos.every((own, index) => {
        const nextBegan = undos[index + 1]?.[0]?.from ?? Infinity;
        const ended = own.filter((run) => run.returned);
        // A fault may take an undo's record after its end. Then the next turn repeats it, before the next undo.
        const isRepeated =
          UNDOS[index] !== "release" && new Set(ended.map((run) => run.notes[1])).size < ended.length;
        const isLate = own.some((run) => run.to > nextBegan && !wasFrozen(evidence, run));
        return ended.some((run) => run.to <= nextBegan) && !isRepeated && !isLate;
      });
      yield (doomed ? !inOrder : undos.flat().length > 0) && `order ${mark}: ${JSON.stringify(undos)}`;
    }
  },
};
