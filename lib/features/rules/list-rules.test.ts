import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../test-support/cli";
import { createEngine } from "../../test-support/engine";
import { addBacklog, analyzeJobs } from "../../test-support/jobs";
import { countRowsRead } from "../../test-support/rows-read";
import { listRules } from "./list-rules";

test("a rule with no jobs is listed without reading the backlog of another", async () => {
  const { sql, url, project, stop } = await createEngine(`export default {
    tasks: [{ name: "task", run() {} }],
    rules: ["Common", "Rare"].map((name) => ({ name, table: "public.ticket", on: ["insert"], task: "task" })) }`);
  onTestFinished(stop);
  await sql`create table ticket (id integer primary key)`;
  await runCli(["migrate"], { databaseUrl: url, project });
  await addBacklog(sql, 60_000, { task: "task", rule: "Common" });
  await analyzeJobs(sql);

  const { reply, read } = await countRowsRead(sql, (tx) => listRules(tx, { limit: 10 }));
  expect(reply.items.map(({ waiting }) => waiting.count)).toEqual([10_000, 0]);
  expect(read).toBeLessThan(25_000);
});
