// @module-tag slow
import { afterAll, beforeAll, expect, test } from "vitest";
import { openStepsDesk, type StepsDesk } from "../../test-support/steps-desk";
import { until } from "../../test-support/until";

const CONFIG = `
export default { lease: "6s", pools: { default: { workers: 2, burst: 0 } }, tasks: [
  { name: "flow", retries: 0, async run(p, { step }) {
    await step.sql("book", () => {}, { undo() {} });
    await step.sleep("nap", 30);
    await Promise.all([step.job("left", "child"), step.job("right", "child")]);
    await step.receive("paid", { key: p.tag });
    if (first(p, "fail")) throw new Error("No stock");
  } },
  { name: "child", run: (_, { step }) => step("work", () => {}) },
] };`;

const TABLES = ["step", "step_job", "step_wake", "message", "message_wait"];
const OTHERS = 50_000;

let desk: StepsDesk;
beforeAll(async () => void (desk = await openStepsDesk(CONFIG)));
afterAll(() => desk.stop());

async function runFlows(count) {
  for (let n = 0; n < count; n++) {
    const { id, tag } = await desk.start("flow");
    await desk.stepIs(id, "paid", "waiting");
    await desk.job(id, "parked");
    await desk.box.send(tag);
    await desk.undone(id);
    await desk.api.get(`/jobs/${id}/rerun`);
    await desk.job((await desk.api.post(`/jobs/${id}/rerun`, {})).id, "completed");
  }
}

test("a flow reads none of the rows of other jobs, by plans that were made while the tables were empty", async () => {
  for (const table of TABLES)
    await desk.sql.unsafe(
      `alter table signalbox.${table} set (autovacuum_enabled = false); analyze signalbox.${table}`,
    );
  await runFlows(8);
  // A look for the next due time would step over wakes with a time while they are not committed.
  const others = `from generate_series(10000001, ${10_000_000 + OTHERS}) id`;
  await desk.sql.unsafe(`
    insert into signalbox.step_job (job_id, task) select id, 'flow' ${others};
    insert into signalbox.step (job_id, name, kind, state, position, child_id) select id, 'a', 'job', 'waiting', 0, id * 2 ${others};
    insert into signalbox.step_wake (job_id, at) select id, 'infinity' ${others};
    insert into signalbox.message (key, data) select 'm' || id, '{}' ${others};
    insert into signalbox.message_wait (job_id, step, key) select id, 'a', 'w' || id ${others}`);
  await runFlows(2);

  // A session reports its counts when it ends.
  await desk.node.stop();
  await desk.sql`select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and state = 'idle' and application_name <> current_setting('application_name')`;
  const read = await until("the counts are in", async () => {
    const rows = await desk.sql`
      select relname, n_tup_del::int as deleted, (seq_tup_read + (
        select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid))::int as read
      from pg_stat_user_tables t where relname = any (${TABLES})`;
    return rows.find(({ relname }) => relname === "message").deleted === 10 && rows;
  });
  expect(read.filter((table) => table.read >= OTHERS)).toEqual([]);
});
