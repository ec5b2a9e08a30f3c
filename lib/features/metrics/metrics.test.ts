import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { packageRoot } from "../../../db/package-root";
import { publishCatalogue } from "../../config/catalogue";
import { createEngine } from "../../test-support/engine";
import { removeJobs } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { configData, parseConfig } from "../parse-config";
import { MAX_LABELS } from "./labels";

const CONFIG = `export default {
  pools: { default: { workers: 1, burst: 0 } },
  queues: { 'a "quoted" \\\\ queue': {} },
  tasks: [
    { name: "slow", run: (_, ctx) => ctx.sleep(20) },
    { name: "broken", retries: 0, run() { throw new Error("no"); } },
  ],
}`;
const COMPLETED = 'signalbox_attempts_total{queue="default",task="slow",outcome="completed"}';
const FAILED = 'signalbox_attempts_total{queue="default",task="broken",outcome="failed"}';

let engine, box, node;
beforeEach(async () => {
  engine = await createEngine(CONFIG);
  [box, node] = await Promise.all([startLocalConsole(engine.url), engine.startNode()]);
});
afterEach(async () => {
  await box.stop();
  await engine.stop();
});

async function scrape({ api } = box) {
  const lines = (await api.get("/metrics")).split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}
const series = (samples, prefix) => Object.entries(samples).filter(([name]) => name.startsWith(prefix));

test("attempts are counted from 0, and the counts outlive the node, the history and the console", async () => {
  expect(await scrape()).toMatchObject({ [COMPLETED]: 0, 'signalbox_nodes{state="running"}': 1 });
  await Promise.all(["slow", "slow", "slow", "broken"].map((task) => engine.run(task)));
  await node.stop();
  const counted = await until("all are counted", async () => {
    const samples = await scrape();
    return samples[COMPLETED] === 3 && samples[FAILED] === 1 && samples;
  });
  expect(counted).toMatchObject({
    'signalbox_attempt_duration_seconds_bucket{task="slow",le="0.016"}': 0,
    'signalbox_attempt_duration_seconds_bucket{task="slow",le="+Inf"}': 3,
    'signalbox_attempt_duration_seconds_count{task="slow"}': 3,
    'signalbox_attempt_wait_seconds_count{queue="default"}': 4,
    'signalbox_nodes{state="running"}': 0,
  });
  expect(counted['signalbox_attempt_duration_seconds_sum{task="slow"}']).toBeGreaterThan(0.05);

  await removeJobs(engine.sql, { state: "finished" });
  const other = await startLocalConsole(engine.url);
  const again = await scrape(other).finally(() => other.stop());
  expect(series(again, "signalbox_attempt")).toEqual(series(counted, "signalbox_attempt"));
});

test("names from SQL add no series, and names past the limit push none out", async () => {
  await engine.run("slow");
  await node.stop();
  const before = await scrape();
  await engine.sql`
    select signalbox.enqueue('task ' || n, '{}', jsonb_build_object('queue', 'queue ' || n)) from generate_series(1, 300) n`;
  const after = await scrape();
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect(after).toMatchObject({
    'signalbox_queue_jobs{queue="(other)",state="ready"}': 300,
    'signalbox_queue_paused{queue="a \\"quoted\\" \\\\ queue"}': 0,
  });

  const tasks = Array.from({ length: 400 }, (_, n) => ({ name: `a${n}`, run() {} }));
  await publishCatalogue(engine.sql, configData(parseConfig({ tasks })), "2");
  const grown = await scrape();
  expect(series(grown, "signalbox_attempt_duration_seconds_count")).toHaveLength(MAX_LABELS.task + 1);
  expect(grown[COMPLETED]).toBe(1);
});

test("every metric and label value that the sample alert rules name exists", async () => {
  const names = Object.keys(await scrape());
  const rules = readFileSync(join(packageRoot(), "docs/prometheus-rules.yml"), "utf8");
  const used = [...rules.matchAll(/(signalbox_\w+)(?:\{(\w+)=~?"([^"]+)"\})?/g)];
  expect(used.length).toBeGreaterThan(8);
  for (const [, metric, label, values] of used) {
    for (const wanted of values?.split("|").map((value) => `${label}="${value}"`) ?? [""])
      expect(
        names.some((name) => name.split("{")[0] === metric && name.includes(wanted)),
        metric + wanted,
      ).toBe(true);
  }
  expect(names.filter((name) => !name.startsWith("signalbox_"))).toEqual([]);
});
