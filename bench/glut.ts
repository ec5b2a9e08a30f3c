// How late an urgent job with `runAt` starts, alone and behind a million others that fall due with it.
import { setTimeout as sleep } from "node:timers/promises";
import { createEngine } from "../lib/test-support/engine";
import { spread } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const GLUT = setting("GLUT", 1_000_000);
/** The first is due at the same instant as the glut, and the others while it drains. */
const URGENT = 15;
const GAP_MS = 500;
const CONFIG = `export default { tasks: [{ name: "bulk", run() {} }, { name: "urgent", priority: -1, run() {} }] };`;

async function lateness(glut: number): Promise<number[]> {
  const engine = await createEngine(CONFIG);
  const { sql, box } = engine;
  try {
    const node = await engine.startNode();
    await engine.run("urgent");
    const due = Date.now() + 3000 + glut * 0.02;
    await sql`
      insert into signalbox.live_job (task, queue, state, payload, run_at)
      select 'bulk', 'default', 'scheduled', '{}', ${new Date(due)}::timestamptz from generate_series(1, ${glut}::integer)`;
    const ids = await box.enqueueMany(
      Array.from({ length: URGENT }, (_, n) => ({ task: "urgent", runAt: new Date(due + n * GAP_MS) })),
    );
    if (Date.now() > due) throw new Error("The setup ran past the due time");
    await sleep(due + URGENT * GAP_MS - Date.now());
    const jobs = await Promise.all(ids.map((id) => engine.job(id, "completed")));
    await node.kill();
    return jobs.map(({ runAt, attempts }) => Date.parse(attempts[0]?.startedAt ?? "") - Date.parse(runAt));
  } finally {
    await engine.stop();
  }
}

const rows: string[][] = [];
for (const glut of [0, GLUT]) {
  const late = await lateness(glut);
  rows.push([whole(glut), whole(late[0] ?? NaN), spread(late)]);
}
printTable(["Others that fall due", "The first is late by, ms", `All ${URGENT}, ms`], rows);
