// @module-tag slow
import { expect, test } from "vitest";
import { startDesk, startHost, startLoad } from "../../../test-support/steady-load";
import { until } from "../../../test-support/until";
import { taskReportSchema } from "../model/task-report";

// These mostly wait for their windows to pass, so they run at once.

const FINDINGS = `lease: "10s", shutdownGrace: 0,
  findings: { interval: "200ms", closeAfter: "600ms", usualAfter: "1s", trendWindow: "4s", slowerAtLeast: "100ms" }`;
const MIB = 2 ** 20;

/** On a crowded host the first runs are slow themselves, so it waits until quick ones outnumber them. */
const hasUsual = (api, task, belowMs = Infinity) =>
  until(
    `${task} has a usual`,
    async () => {
      const { usual } = await api.get(`/tasks/${task}`);
      return usual?.attempts >= 15 && usual.duration.p50Ms < belowMs;
    },
    240_000,
  );
const raised = (findings, kind, summary) =>
  until(
    `${kind} says ${summary}`,
    async () => {
      const open = await findings.open();
      const found = open.find((each) => each.kind === kind && summary.test(each.summary));
      if (!found) throw new Error(JSON.stringify(open.map((each) => each.summary)));
      return found;
    },
    60_000,
  );
const idsOf = (findings) => findings.map(({ id }) => id).sort();
/** A crowded host may slow another task in earnest, for a moment. */
const areAllOpen = (findings, expected) =>
  until("no other finding is open", async () => {
    expect(idsOf(await findings.open())).toEqual(idsOf(expected));
    return true;
  });
const firstAction = (finding) => finding.remedies.find(({ type }) => type === "action").id;

test.concurrent(
  "a slowdown is laid to its host, statement or line, among others that are fine",
  async ({ onTestFinished }) => {
    const [fine, crm, other] = await Promise.all([15, 15, 15].map(startHost));
    const { engine, api, findings, own } = await startDesk(
      `
    import { existsSync } from "node:fs";
    import { get } from "node:http";
    import { setTimeout as delay } from "node:timers/promises";
    const call = async (url) => (await fetch(url + "/secret-path?key=secret-key")).text();
    const callPlainly = (url) => new Promise((done) => get(url + "/secret-path", (reply) => reply.resume().on("end", done)));
    export default { ${FINDINGS}, pools: { default: { workers: 9 }, io: { workers: 1 } }, tasks: [
      { name: "sync-crm", async run(_, ctx) {
        await ctx.sql\`select 1\`;
        await Promise.all(["${fine.url}", "${crm.url}", "${other.url}"].map(call));
      } },
      { name: "bill", io: true, run: async () => (await callPlainly("${fine.url}"), callPlainly("${crm.url}")) },
      { name: "calm", io: true, run: () => call("${other.url}") },
      { name: "report", async run(_, ctx) {
        await call("${fine.url}");
        await ctx.sql.begin(async (tx) => {
          await tx\`select count(*) from pace\`;
          await tx\`select pg_sleep(seconds), 'secret-literal' from pace where 4711 > \${0}\`;
        });
      } },
      { name: "nap", async run() {
        await delay(20);
        await delay(existsSync("slow") ? 600 : 10); // the nap
      } },
    ] };`,
      onTestFinished,
    );
    [fine, crm, other].forEach(own);
    await engine.sql`create table pace as select 0.01 as seconds`;
    await engine.startNode();
    own(startLoad(engine.box, ["sync-crm", "bill", "calm", "report", "nap"], 2));
    await Promise.all(["sync-crm", "bill", "report", "nap"].map((task) => hasUsual(api, task, 180)));

    crm.delayMs = 1500;
    await engine.sql`update pace set seconds = 1.2`;
    engine.project.write({ slow: "" });
    const host = await raised(
      findings,
      "slower-than-usual",
      new RegExp(
        String.raw`^Tasks (sync-crm and bill|bill and sync-crm) take up to [\d.]+ times as long as usual since [\d: -]+ UTC\. (9\d|100)% of the extra time is waiting for ${crm.name}\.`,
      ),
    );
    const statement = await raised(
      findings,
      "slower-than-usual",
      /^Task report takes [\d.]+ times .* in this statement: select pg_sleep\(seconds\), \? from pace where \? > \?/,
    );
    const line = await raised(
      findings,
      "slower-than-usual",
      /^Task nap .* is waiting at signalbox.config.ts/,
    );
    expect(line.evidence.code.frame.line).toBe(engine.project.lineOf("signalbox.config.ts", "// the nap"));
    await areAllOpen(findings, [host, statement, line]);

    const report = taskReportSchema.parse(await api.get("/tasks/sync-crm"));
    expect(report).toMatchObject({
      findingIds: [host.id],
      timeSpent: { 0: { kind: "http", name: crm.name } },
    });
    expect(report.usual.duration.p50Ms).toBeLessThan(700);
    expect(report.timeSpent.reduce((sum, { share }) => sum + share, 0)).toBeCloseTo(1);
    expect(report.timeSpent.map(({ name }) => name)).toEqual(
      expect.arrayContaining([fine.name, other.name, "select ?", "computing"]),
    );
    const told = [
      await findings.open(),
      report,
      await api.get("/tasks/report"),
      await api.get("/tasks/bill"),
    ];
    const metrics = await api.get("/metrics");
    // The lines of the config around the nap are shown as they are.
    const text = JSON.stringify(told, (key, value) => (key === "source" ? undefined : value)) + metrics;
    expect(text.match(/.{0,80}(secret-|4711 >).{0,20}/g)).toBeNull();

    crm.delayMs = 15;
    expect(firstAction(statement)).toBe("accept-slower");
    await findings.apply(statement, "accept-slower");
    await findings.apply(line, "pause-task");
    await Promise.all([host, statement, line].map(findings.closed));
    expect((await api.get("/tasks/sync-crm")).usual.duration.p50Ms).toBeLessThan(700);
  },
);

test.concurrent(
  "a slowdown that a deploy brings is laid to its release and its line",
  async ({ onTestFinished }) => {
    const { engine, api, findings, own } = await startDesk(
      `
    function digest(ms) {
      for (const until = performance.now() + ms; performance.now() < until;); // the loop
    }
    export default { ${FINDINGS}, release: process.env.RELEASE, tasks: [
      { name: "digest", retries: 0, async run({ fails }) {
        digest(process.env.RELEASE === "4f2a" ? 200 : 8);
        if (fails) throw new Error("No such order: " + fails);
      } },
    ] };`,
      onTestFinished,
    );
    const old = await engine.startNode({ env: { RELEASE: "v1" } });
    own(startLoad(engine.box, ["digest"], 2));
    const failed = [await engine.run("digest", { fails: 1 }), await engine.run("digest", { fails: 2 })];
    await hasUsual(api, "digest", 30);
    await old.stop();
    await engine.startNode({ env: { RELEASE: "4f2a" } });

    const finding = await raised(
      findings,
      "slower-than-usual",
      /It began with release 4f2a\. \d+% of the extra time is/,
    );
    expect(finding.remedies[0].id).toBe("roll-back");
    expect([failed[0], await engine.run("digest", {})].map(({ attempts }) => attempts[0].release)).toEqual([
      "v1",
      "4f2a",
    ]);
    const { releases, errors } = await api.get("/tasks/digest");
    expect(releases.map(({ release }) => release)).toEqual(["4f2a", "v1"]);
    expect(releases[0].duration.p50Ms).toBeGreaterThan(5 * releases[1].duration.p50Ms);
    expect(errors).toMatchObject([{ count: 2, jobId: failed[1].id }]);
    const markers = (await api.get("/look-back/markers")).items.filter(({ type }) => type === "deploy");
    expect(markers.map(({ release }) => release)).toEqual(["v1", "4f2a"]);
    // On a crowded host the loop may have to wait for a core.
    if (finding.summary.includes("computing"))
      await until(
        "the line is found",
        async () => (await api.get(`/findings/${finding.id}`)).evidence.code?.frame.function === "digest",
      );
  },
);

test.concurrent(
  "of three tasks on the same workers, the one that leaks is named, and contained",
  async ({ onTestFinished }) => {
    const { engine, api, findings, own } = await startDesk(
      `
    const [kept, cache] = [[], []];
    export default { ${FINDINGS}, workerMemoryMb: 1024, pools: { default: { workers: 2, burst: 0 } }, tasks: [
      { name: "garbage", run: () => Buffer.alloc(12 * 2 ** 20, 1).length },
      { name: "thumbnail", run: () => kept.push(Buffer.alloc(5 * 2 ** 20, 1)) },
      { name: "cached", run: () => cache.length < 4 && cache.push(Buffer.alloc(8 * 2 ** 20, 1)) },
    ] };`,
      onTestFinished,
    );
    const node = await engine.startNode();
    own(startLoad(engine.box, ["garbage", "thumbnail", "cached"], 5));
    const finding = await raised(
      findings,
      "memory-growth",
      /^Workers grow by (4\.[89]|5(\.[12])?) MiB with each job of thumbnail, and will reach their limit in about [^.]*(\.\d s)?\.$/,
    );
    await areAllOpen(findings, [finding]);
    expect(node.output()).not.toContain("is being replaced");
    const sizes = async () =>
      (await api.get("/nodes")).items[0].workers.flatMap(({ memoryBytes }) => memoryBytes ?? []);
    await until("a worker has swollen", async () => Math.max(...(await sizes())) > 120 * MIB);
    expect((await api.get("/tasks/thumbnail")).memory.perJobBytes / MIB).toBeCloseTo(5, 0);
    expect((await api.get("/tasks/garbage")).memory.perJobBytes).toBeLessThan(MIB);

    await findings.apply(finding, firstAction(finding));
    await findings.closed(finding);
    await until("a worker is replaced", () => /past the maxGrowthMb of thumbnail/.test(node.output()));
    expect((await api.get("/jobs?state=failed")).items).toEqual([]);
  },
);

test.concurrent(
  "jobs that come faster than they end are offered what would let them through",
  async ({ onTestFinished }) => {
    const partner = await startHost(400);
    const { engine, api, findings, own } = await startDesk(
      `export default { ${FINDINGS}, pools: { default: { workers: 2, burst: 0 }, own: { workers: 4 }, batch: { workers: 1 }, io: { workers: 1 } },
      queues: { own: { pool: "own" }, batch: { pool: "batch" } }, tasks: [
      { name: "call-partner", run: async () => (await fetch("${partner.url}")).text() },
      { name: "limited", queue: "own", concurrency: 1, run: (_, ctx) => ctx.sleep(200) },
      { name: "nightly", queue: "batch", run: (_, ctx) => ctx.sleep(100) },
    ] };`,
      onTestFinished,
    );
    own(partner);
    await engine.startNode();
    await Promise.all(["call-partner", "limited", "nightly"].map((task) => engine.run(task)));
    await engine.box.enqueueMany(Array.from({ length: 2000 }, () => ({ task: "nightly" })));
    own(startLoad(engine.box, ["call-partner", "limited"], 11));

    const waits = await raised(
      findings,
      "falling-behind",
      /^Task call-partner falls behind by [5-7](\.\d)? jobs a second\. Its workers wait (9\d|100)% of the time: let it share a process\./,
    );
    const limited = await raised(findings, "falling-behind", /^Task limited falls behind/);
    expect([waits, limited].map(firstAction)).toEqual(["switch-to-io", "raise-limit"]);
    await areAllOpen(findings, [waits, limited]);
    await Promise.all([waits, limited].map((finding) => findings.apply(finding, firstAction(finding))));
    // On a crowded host the jobs may have come more slowly in the window that the remedy goes by.
    if ((await api.get("/tasks/limited")).concurrency < 4) await findings.apply(limited, "raise-limit");
    await Promise.all([waits, limited].map(findings.closed));
  },
);
