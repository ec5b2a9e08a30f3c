import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { openStepsDesk, type StepsDesk } from "../../../test-support/steps-desk";
import { until } from "../../../test-support/until";
import { expireMessages } from "./expire-messages";

const CONFIG = `
const tasks = {
  async waits(p, { step }) {
    const got = await step.receive("paid", p.wait);
    note(p, JSON.stringify(got));
    await step.sleep("nap", 20);
    return got;
  },
  async reminds(p, { step }) {
    for (let round = 0; ; round++) {
      const [paid, nap] = [step.receive("paid-" + round, { key: p.tag }), step.sleep("nap-" + round, round ? "1h" : 20)];
      const got = await Promise.race([paid.then(({ data }) => data), nap]);
      if (got) return [round, got];
      await step("remind-" + round, () => act(p, "remind"));
      await step.sleep("rest-" + round, "1h");
    }
  },
  async keepsWaiting(p, { step }) {
    const paid = (async () => step.receive("paid", { key: p.tag }))();
    for (let round = 0; ; round++) {
      const got = await Promise.race([paid, step.sleep("nap-" + round, round < 2 ? 20 : "1h")]);
      if (got) return [round, got.data];
    }
  },
  async goesOn(p, { step }) {
    await Promise.race([step.receive("paid", { key: p.tag }), step.sleep("deadline", "1h")]);
    await delay(100);
    note(p, "outside a step");
  },
  async loses(p, { step, snooze }) {
    const paid = step.receive("paid", { key: p.tag });
    if (p.snoozes) return await step("first", () => {}).then(() => snooze("1h"));
    await Promise.race([paid, step.sleep("nap", 20)]);
    await step("long", () => act(p, "long"));
    return await paid;
  },
  several: (p, { step }) => Promise.all(Array.from({ length: p.count }, (_, at) => step.receive("r" + at, { key: p.tag }))),
  sends: (p, ctx) => ctx.step.sql("tell", (tx) => ctx.send(p.key, "from a job", { tx })),
};
export default {
  lease: "6s",
  pools: { default: { workers: 4, burst: 0 } },
  tasks: [...Object.entries(tasks).map(([name, run]) => ({ name, run })), { name: "paused", run: tasks.waits }],
};`;

let desk: StepsDesk;
beforeAll(async () => {
  desk = await openStepsDesk(CONFIG);
  await desk.startNode();
});
afterAll(() => desk.stop());

const untaken = async (key) =>
  (await desk.api.get(`/messages?key=${key}`)).items.map(({ dataPreview }) => dataPreview);
const resultOf = async ({ id }) => (await desk.job(id)).result;
async function parked(task, payload = {}) {
  const started = await desk.start(task, payload);
  return { ...started, job: await desk.job(started.id, "parked") };
}

describe.concurrent("a message", () => {
  const senders = {
    library: (key) => desk.box.send(key, { amount: 12 }),
    transaction: (key) => desk.sql.begin((tx) => desk.box.send(key, { amount: 12 }, { tx })),
    sql: (key) => desk.sql`select signalbox.send(${key}, '{"amount": 12}')`,
    http: async (key) =>
      expect((await desk.api.request("POST", "/messages", { key, data: { amount: 12 } })).status).toBe(201),
    command: (key) =>
      runCli(["send", key, '{"amount":12}'], { databaseUrl: desk.url, project: desk.project }),
  };
  test.for(Object.keys(senders))("from %s wakes the job that waits for its key", async (from) => {
    const key = randomUUID();
    const started = await parked("waits", { wait: { key, timeout: "2d" } });
    expect(started.job.waitingFor).toMatchObject({
      reason: "message",
      message: expect.stringContaining(`the key "${key}", in step "paid"`),
    });
    await senders[from](key);
    expect(await resultOf(started)).toEqual({ data: { amount: 12 } });
  });

  test("that comes early is kept, and of two for one wait the older is taken", async () => {
    const key = randomUUID();
    await desk.box.send(key, 1);
    await desk.box.send(key, 2);
    const started = await desk.start("waits", { wait: { key } });
    expect(await resultOf(started)).toEqual({ data: 1 });
    expect(new Set(started.did())).toEqual(new Set(['{"data":1}']));
    expect(await untaken(key)).toEqual(["2"]);
  });

  test("in a transaction that rolls back is never sent", async () => {
    const key = randomUUID();
    await expect(
      desk.sql.begin((tx) => desk.box.send(key, 1, { tx }).then(() => Promise.reject(new Error("no")))),
    ).rejects.toThrow("no");
    expect(await resultOf(await desk.start("waits", { wait: { key, timeout: 0 } }))).toEqual({
      timedOut: true,
    });
  });

  test("that races the timeout is either taken or left, and every replay agrees", async () => {
    const endings = await Promise.all(
      Array.from({ length: 40 }, async (_, at) => {
        const key = randomUUID();
        const started = await desk.start("waits", { wait: { key, timeout: 400 } });
        const { dueAt } = await until("it waits", async () => (await desk.steps(started.id))[0]);
        await desk.sql`select pg_sleep_until(${dueAt}::timestamptz + ${at - 20}::integer * interval '1 ms'), signalbox.send(${key}, '1')`;
        const result = await resultOf(started);
        expect(new Set(started.did())).toEqual(new Set([JSON.stringify(result)]));
        return [result, await untaken(key)];
      }),
    );
    for (const ending of endings)
      expect([
        [{ data: 1 }, []],
        [{ timedOut: true }, ["1"]],
      ]).toContainEqual(ending);
  });

  test("counts if it was sent in time, however late its job runs, and is kept for that job", async () => {
    const [inTime, tooLate] = [randomUUID(), randomUUID()];
    const jobs = await Promise.all(
      [inTime, tooLate].map((key) => parked("paused", { wait: { key, timeout: "1h" } })),
    );
    await desk.set("task", "paused", "paused", true);
    await until(
      "the pause holds",
      async () =>
        (await desk.box.getJob(await desk.box.enqueue("paused", { wait: { key: "none" } })))?.waitingFor
          ?.reason === "paused",
    );
    await desk.sql.begin(async (tx) => {
      await desk.box.send(inTime, 1, { tx });
      await tx`update signalbox.message set sent_at = sent_at - interval '30 days' where key = ${inTime}`;
      await tx`update signalbox.step set due_at = now() - interval '1 s' where job_id = any (${jobs.map(({ id }) => id)}::bigint[])`;
      await desk.box.send(tooLate, 2, { tx });
    });
    await expireMessages(desk.sql, 7 * 86_400_000);
    await desk.set("task", "paused", "paused", undefined);
    expect(await Promise.all(jobs.map(resultOf))).toEqual([{ data: 1 }, { timedOut: true }]);
    expect(await untaken(tooLate)).toEqual(["2"]);
  });

  test("that nobody takes is dropped after its time", async () => {
    const key = randomUUID();
    await desk.box.send(key, "old");
    await desk.sql`update signalbox.message set sent_at = now() - interval '8 days' where key = ${key}`;
    await desk.box.send(key, "new");
    await expireMessages(desk.sql, 7 * 86_400_000);
    const { items } = await desk.api.get(`/messages?key=${key}`);
    expect(items).toMatchObject([{ dataPreview: '"new"' }]);
    expect(Date.parse(items[0].expiresAt) - Date.parse(items[0].sentAt)).toBe(7 * 86_400_000);
  });

  test("is taken once, by one of many jobs on two nodes, also when the first in line is cancelled", async () => {
    const key = randomUUID();
    const gone = await parked("waits", { wait: { key } });
    const jobs = await Promise.all(Array.from({ length: 30 }, () => desk.start("waits", { wait: { key } })));
    // It may be running just then, which a cancel does not fit.
    const cancelled = until("it has ended", async () => {
      await desk.api.request("POST", `/jobs/${gone.id}/cancel`);
      return (await desk.box.getJob(gone.id)).finishedAt;
    });
    await Promise.all([cancelled, ...jobs.map((_, at) => desk.box.send(key, at))]);
    const taken = (await desk.steps(gone.id))[0].result;
    if (taken) await desk.box.send(key, taken.data);
    expect((await Promise.all(jobs.map(resultOf))).map(({ data }) => data).sort((a, b) => a - b)).toEqual(
      jobs.map((_, at) => at),
    );
  });

  test("for any of several keys says which it had", async () => {
    const keys = [randomUUID(), randomUUID()];
    const started = await parked("waits", { wait: { keys } });
    await desk.start("sends", { key: keys[1] });
    expect(await resultOf(started)).toEqual({ key: keys[1], data: "from a job" });
  });

  test.for([3, 30])("goes in order to each of %i waits side by side", async (count) => {
    const started = await parked("several", { count });
    await desk.sql`select signalbox.send(${started.tag}, to_jsonb(n)) from generate_series(0, ${count - 1}::integer) n`;
    expect((await resultOf(started)).map(({ data }) => data)).toEqual([...Array(count).keys()]);
  });

  test("is not swallowed by a wait that has lost a race", async () => {
    const started = await desk.start("reminds", { gated: ["remind"] });
    await desk.stepIs(started.id, "remind-0", "running");
    await desk.box.send(started.tag, "paid");
    started.free("remind");
    await desk.stepIs(started.id, "rest-0", "waiting");
    await desk.stepIs(started.id, "paid-0", "cancelled");
    expect(await untaken(started.tag)).toEqual(['"paid"']);
    await desk.api.post(`/jobs/${started.id}/end-wait`, { step: "rest-0" });
    expect(await resultOf(started)).toEqual([1, "paid"]);
  });

  test("passes over a job whose wait has lost a race, until that awaits it again", async () => {
    const loser = await desk.start("loses", { gated: ["long"] });
    await desk.stepIs(loser.id, "long", "running");
    const next = await parked("waits", { wait: { key: loser.tag } });
    await desk.box.send(loser.tag, 1);
    expect(await resultOf(next)).toEqual({ data: 1 });
    loser.free("long");
    await desk.job(loser.id, "parked");
    await desk.box.send(loser.tag, 2);
    expect(await resultOf(loser)).toEqual({ data: 2 });
  });

  test("passes over a job that snoozes", async () => {
    const snoozing = await desk.start("loses", { snoozes: true });
    await desk.job(snoozing.id, "scheduled");
    const next = await parked("waits", { wait: { key: snoozing.tag } });
    await desk.box.send(snoozing.tag, 1);
    expect(await resultOf(next)).toEqual({ data: 1 });
  });

  test("reaches a wait that is in one race after another", async () => {
    const started = await desk.start("keepsWaiting");
    await desk.stepIs(started.id, "nap-2", "waiting");
    await desk.box.send(started.tag, "paid");
    expect(await resultOf(started)).toEqual([2, "paid"]);
  });

  test("that wins a race lets the handler go on, and the loser does not park it", async () => {
    const started = await parked("goesOn");
    await desk.box.send(started.tag);
    await desk.job(started.id);
    expect(started.did()).toEqual(["outside a step"]);
    expect(await desk.states(started.id)).toEqual({ paid: "completed", deadline: "cancelled" });
  });

  test("by hand answers just that job, or times its wait out", async () => {
    const key = randomUUID();
    const [first, second] = [
      await parked("waits", { wait: { key, timeout: "1h" } }),
      await parked("waits", { wait: { key } }),
    ];
    await expect(
      desk.api.post(`/jobs/${second.id}/end-wait`, { step: "paid", timedOut: true }),
    ).rejects.toThrow("has no timeout");
    const refused = await desk.api.request("POST", `/jobs/${second.id}/end-wait`, {
      step: "paid",
      key: "other",
    });
    expect(refused.body.error.message).toContain('does not wait for "other"');
    await desk.api.post(`/jobs/${second.id}/end-wait`, { step: "paid", data: 5 });
    expect(await resultOf(second)).toEqual({ data: 5 });
    await desk.api.post(`/jobs/${first.id}/end-wait`, { step: "paid", timedOut: true });
    expect(await resultOf(first)).toEqual({ timedOut: true });
  });

  test("with a bad key or bad data is refused with the cause", async () => {
    await expect(desk.box.send("")).rejects.toThrow("key: expected text of 1 to 200 characters");
    await expect(desk.box.send("a\0")).rejects.toThrow("NUL");
    await expect(desk.box.send("k", "x".repeat(2 ** 20))).rejects.toThrow("1 MiB");
    await expect(desk.sql`select signalbox.send(null)`).rejects.toThrow("key: expected text");
    await expect(desk.api.post("/messages", '{"key":"k","data":12345678901234567890}')).rejects.toThrow(
      "would round",
    );
    expect(await untaken("k")).toEqual([]);
  });
});
