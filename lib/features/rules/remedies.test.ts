import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { findingsApi, type FindingsApi } from "../../test-support/findings-api";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";

const TABLES = ["guarded", "manual", "forgotten", "discarded", "swapped"];
const CONFIG = `
import { existsSync } from "node:fs";
export default {
  shutdownGrace: 0, stuckAfter: "1s",
  findings: { interval: 100, closeAfter: 0, stalledAfter: "1s", failureWindow: "1s" },
  pools: { default: { workers: 2, burst: 0 } },
  queues: { default: { prefetch: 3 } },
  alerts: { guards: ["stuck-job", "starved-pool", "stranded-prefetch"].map((kind) => ({ name: kind, kind, subject: "guarded", remedy: "deactivate-rule" })) },
  tasks: [{ name: "copy", async run({ new: { n } }, ctx) {
    while (!existsSync("open")) await ctx.sleep(20);
    await ctx.sql\`insert into done values (\${n})\`;
  } }],
  rules: ${JSON.stringify(TABLES.map((table) => ({ name: table, table, on: ["insert"], task: "copy" })))},
};`;

let engine: Engine;
let local: LocalConsole;
let findings: FindingsApi;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  for (const table of [...TABLES, "done"]) await engine.sql`create table ${engine.sql(table)} (n int)`;
  await engine.startNode();
  local = await startLocalConsole(engine.url);
  findings = findingsApi(local.api);
});
afterAll(async () => {
  await local.stop();
  await engine.stop();
});

const write = (table: string, from: number, to: number) =>
  engine.sql`insert into ${engine.sql(table)} select generate_series(${from}::int, ${to}::int)`;

/** With the handler mended, activates the rule and returns the rows that got their job. */
async function activateAndRerun(
  rule: string,
  activate = () => local.api.post(`/rules/${rule}/activate`, { rerun: true }),
): Promise<number[]> {
  engine.project.write({ open: "" });
  await activate();
  await engine.drain();
  return (await engine.sql`delete from done returning n`).map(({ n }) => n).sort((a, b) => a - b);
}

async function expectNoWriteLost(rule: string): Promise<void> {
  await until("all its jobs are killed or held", async () => {
    const { state, killed, held } = await local.api.get(`/rules/${rule}/impact`);
    return state === "held" && killed > 0 && killed + held === 9;
  });
  await write(rule, 10, 12);
  expect(await activateAndRerun(rule)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
}

test("a guard kills and holds a stuck rule, and every write gets its job once: killed, prefetched, waiting or new", async () => {
  await write("guarded", 1, 9);
  await expectNoWriteLost("guarded");
  expect((await local.api.get("/audit?action=rule.deactivate")).items).toContainEqual(
    expect.objectContaining({
      actor: expect.stringMatching(/^guard:/),
      detail: expect.objectContaining({ kill: true, hold: true, purge: false }),
    }),
  );
});

test("so does `rules hold`", async () => {
  await write("manual", 1, 9);
  await until("it runs", async () => (await local.api.get("/rules/manual")).running === 2);
  const { stdout } = await runCli(["rules", "hold", "manual"], { databaseUrl: engine.url });
  expect(stdout).toContain("Writes still fire it");
  await expectNoWriteLost("manual");
});

test("the finding on a rule that is left on hold offers first to rerun what the hold killed", async () => {
  await write("forgotten", 1, 3);
  await findings.apply(await findings.raised("stuck-job", /^Rule forgotten/), "deactivate-rule");
  const stall = await findings.raised("queue-stalled", /^Rule forgotten was put on hold/);
  expect(stall.remedies.map(({ id }) => id)).toEqual(["resume-and-rerun", "resume"]);
  expect(await activateAndRerun("forgotten", () => findings.apply(stall, "resume-and-rerun"))).toEqual([
    1, 2, 3,
  ]);
});

test("discarding is a remedy of its own, offered last", async () => {
  await write("discarded", 1, 3);
  const finding = await findings.raised("stuck-job", /^Rule discarded/);
  expect(finding.remedies.at(-1)).toMatchObject({
    id: "discard-rule",
    preview: expect.stringContaining("never fire it"),
  });
  await findings.apply(finding, "discard-rule");
  await write("discarded", 4, 5);
  expect(await activateAndRerun("discarded")).toEqual([1, 2, 3]);
});

test("a node puts the trigger on a table that is renamed into place, and the finding opens all the same", async () => {
  await engine.sql.unsafe(`create table next (n int); alter table swapped rename to previous;
    alter table next rename to swapped; insert into swapped values (1)`);
  const finding = await findings.raised(
    "rule-broken",
    /has been put back. Writes to public.swapped .* did not fire it/,
  );
  await write("swapped", 2, 2);
  expect(await activateAndRerun("swapped")).toEqual([2]);
  await findings.apply(finding, "repair-rule");
  await findings.closed(finding);
});
