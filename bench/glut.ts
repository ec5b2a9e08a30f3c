// How late an urgent job with `runAt` starts: alone, behind a million others that fall due with it, and beside a million
// that are already being drained, which shows what a busy machine costs by itself.
import { setTimeout as sleep } from "node:timers/promises";
import { countJobs } from "../lib/engine/store";
import { createEngine } from "../lib/test-support/engine";
import { spread } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const GLUT = setting("GLUT", 1_000_000);
/** The first is due at the same instant as the glut, and the others while it drains. */
const URGENT = 41;
const GAP_MS = 200;
const CONFIG = `export default { tasks: [{ name: "bulk", run() {} }, { name: "urgent", priority: -1, run() {} }] };`;

async function lateness(
  others: number,
  state: "scheduled" | "ready",
): Promise<{ late: number[]; rate: number }> {
  const engine = await createEngine(CONFIG);
  const { sql, box } = engine;
  try {
    const node = await engine.startNode();
    await engine.run("urgent");
    const due = await sql.begin(async (tx) => {
      const due = new Date(Date.now() + 3000 + others * 0.02);
      await tx`
        insert into signalbox.live_job (task, queue, state, payload, run_at)
        select 'bulk', 'default', ${state}, '{}', ${state === "ready" ? new Date() : due}::timestamptz
        from generate_series(1, ${others}::integer)`;
      return state === "ready" ? Date.now() + 2000 : due.getTime();
    });
    const ids = await box.enqueueMany(
      Array.from({ length: URGENT }, (_, n) => ({ task: "urgent", runAt: new Date(due + n * GAP_MS) })),
    );
    if (Date.now() > due) throw new Error("The setup ran past the due time");
    await sleep(due + URGENT * GAP_MS - Date.now());
    const jobs = await Promise.all(ids.map((id) => engine.job(id, "completed")));
    await node.kill();
    const seconds = (Date.now() - due) / 1000;
    const done = await countJobs(sql, { task: "bulk", state: "completed", finishedSince: new Date(due) });
    return {
      late: jobs.map(({ runAt, attempts }) => Date.parse(attempts[0]?.startedAt ?? "") - Date.parse(runAt)),
      rate: done / seconds,
    };
  } finally {
    await engine.stop();
  }
}

const CASES = [
  ["None", 0, "scheduled"],
  [`${whole(GLUT)} that fall due`, GLUT, "scheduled"],
  [`${whole(GLUT)} that are already being drained`, GLUT, "ready"],
] as const;

const rows: string[][] = [];
for (const [name, others, state] of CASES) {
  const { late, rate } = await lateness(others, state);
  rows.push([name, whole(late[0] ?? NaN), spread(late), whole(rate)]);
}
printTable(
  ["Other jobs", "The first is late by, ms", `All ${URGENT}, ms`, "Others completed a second"],
  rows,
);
