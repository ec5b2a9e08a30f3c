import { createRequire } from "node:module";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openStepsDesk, type StepsDesk } from "../../../test-support/steps-desk";
import { until } from "../../../test-support/until";

const CONFIG = `
import { drizzle } from ${JSON.stringify(createRequire(import.meta.url).resolve("drizzle-orm/postgres-js"))};
const tasks = {
  async order(p, { step, job }) {
    const charge = await step("charge", () => act(p, "charge", { at: new Date(0), none: undefined }));
    note(p, typeof charge.at);
    if (job.attempt === 1) throw new Error("after the charge");
    return [charge, await step("nothing", () => {})];
  },
  async flaky(p, { step }) {
    for (const name of ["a", "b", "c"])
      await step(name, ({ key, attempt }) => {
        note(p, [name, attempt, key].join(" "));
        if (attempt < 3) throw new Error("not yet");
      });
  },
  async crash(p, { step }) {
    await step("before", () => act(p, "before"));
    await step("cut", ({ key }) => (note(p, key), first(p, "cut") && process.kill(process.pid, "SIGKILL") && delay(1e4)));
  },
  async ownRetries(p, { step }) {
    try {
      return await step("call", () => act(p, "call", "answer"), { retries: 2, backoff: p.backoff ?? 1 });
    } catch (error) {
      note(p, "caught");
      throw error;
    }
  },
  async fallback(p, { step }) {
    const seen = await step("card", () => {
      note(p, "card");
      throw Object.assign(new RangeError("declined", { cause: new Error("inner") }), { status: 402, code: "E1" });
    }).catch(({ name, message, status, code, cause }) => [name, message, status, code, cause.message].join());
    note(p, seen);
    await step("invoice", () => act(p, "invoice"));
    if (first(p, "throw")) throw new Error("later");
  },
  async reserve(p, { step }) {
    await step.sql("reserve", async (tx, { attempt }) => {
      await tx\`insert into held values (\${p.tag})\`;
      if (p.role) await tx\`set local role pg_monitor\`;
      if (attempt === 1 && p.fails) throw new Error("after the write");
      if (p.hangs && attempt === 1) await tx\`select pg_sleep(60)\`;
    }, p.hangs ? { timeout: "2s" } : {});
    if (first(p, "crash")) process.kill(process.pid, "SIGKILL");
    return await step.sql("count", (tx) => tx\`select count(*)::int from held where tag = \${p.tag}\`);
  },
  several: (p, { step }) => step.sql("two", (tx) => [0, 1].map(() => tx\`insert into held values (\${p.tag}) returning 1 as n\`)),
  orm: (p, { step }) => step.sql("orm", (tx) => drizzle(tx).execute("select date '2027-01-04' as day")),
  async snoozes(p, { step, snooze }) {
    return await step("call", () => (first(p, "busy") ? Promise.reject(new Error("busy")) : "answer")).catch(() => snooze(1));
  },
  async wrapsError(p, { step }) {
    try {
      return await step("ship", () => (first(p, "busy") ? Promise.reject(new Error("No carrier")) : "shipped"));
    } catch (error) {
      await step("alert", () => act(p, "alert"));
      throw new Error("Shipping failed: " + error.message);
    }
  },
  async besideThrow(p, { step }) {
    const check = async () => {
      await step("look", () => 1);
      if (first(p, "blip")) throw new Error("blip");
    };
    await Promise.all([step("charge", async () => (await delay(1500), note(p, "charged"))), check()]);
  },
  async race(p, { step }) {
    const slow = step("slow", () => act(p, "slow", "slow"));
    note(p, "won " + (await Promise.race([slow, step("quick", () => "quick")])));
    await slow;
    if (first(p, "throw")) throw new Error("for a replay");
  },
  async sides(p, { step }) {
    return await Promise.all(["left", "right"].map((name) => step(name, () => act(p, name, name))));
  },
  async guarded(p, { step }) {
    try {
      await step.sleep("nap", "1h");
      note(p, "woke");
    } catch {
      note(p, "caught");
    } finally {
      note(p, "cleaned up");
    }
  },
  async naps(p, { step }) {
    const from = await step("from", () => Date.now());
    await step.sleep("for", 300);
    await step.sleep("until", new Date(from + 600));
    return Date.now() - from;
  },
  async hangs(p, { step }) {
    await step("call", ({ signal }) => new Promise(() => signal.addEventListener("abort", () => note(p, "aborted"))), { timeout: 50 });
  },
  async spins(p, { step }) {
    await step("spin", () => { for (;;); }, { timeout: 50 });
  },
  async beside(p, { step }) {
    const work = async () => (await delay(100), step("late", () => act(p, "late")));
    await Promise.all([step.receive("never", { key: p.tag }), work()]);
  },
  async unawaited(p, { step }) {
    void step("forgotten", () => delay(50).then(() => act(p, "forgotten")));
  },
  returns: (p, { step }) => step.sleep("nap", "1h"),
  wraps: (p, { step }) => new Promise((resolve) => step.sleep("nap", "1h").then(() => resolve())),
  async floats(p, { step }) {
    void (async () => await step("forgotten", () => delay(50).then(() => act(p, "forgotten"))))();
  },
  async large(p, { step }) {
    let total = 0;
    for (let at = 0; at < 6; at++) total += (await step("part-" + at, () => String(at).repeat(700_000))).length;
    if (first(p, "throw")) throw new Error("for a replay");
    return total;
  },
  async secrets(p, { step }) {
    await step("login", () => ({ user: "ada", password: "hunter2" }));
    await step("get-token", () => "hunter2");
  },
  async misuse(p, ctx) {
    const { step } = ctx;
    await step("good", () => act(p, "good"));
    const misuses = {
      twice: () => step("good", () => 2),
      nested: () => step("outer", () => step("inner", () => 1)),
      large: () => step("big", () => "x".repeat(2 ** 20)),
      promise: () => step("lazy", () => [1].map(async (each) => each)),
      map: () => step("map", () => ({ ids: new Set() })),
      many: () => Promise.all(Array.from({ length: 10_000 }, (_, at) => step.sleep("nap-" + at, "1h"))),
      option: () => step("typo", () => 1, { retrys: 1 }),
      duration: () => step.sleep("nap", "3 days"),
      noKey: () => step.receive("paid", {}),
      unnamed: () => step(() => 1),
      undoName: () => step("undo:good", () => 1),
      task: () => step.job("child", "sidez"),
      handOff: () => ctx.handOff("sides", p),
    };
    try {
      return await misuses[p.how]();
    } catch {
      return "swallowed";
    }
  },
};
export default {
  lease: "6s",
  pools: { default: { workers: 3, burst: 0 } },
  tasks: [
    ...Object.entries(tasks).map(([name, run]) => ({ name, run, backoff: 1, retries: ["hangs", "spins"].includes(name) ? 0 : 2 })),
    { name: "shared", io: true, run: tasks.order, backoff: 1 },
  ],
};`;

let desk: StepsDesk;
beforeAll(async () => {
  desk = await openStepsDesk(CONFIG);
  await desk.sql`create table held (tag text)`;
});
afterAll(() => desk.stop());

async function run(task, payload = {}) {
  const started = await desk.start(task, payload);
  return { ...started, job: await desk.job(started.id) };
}

describe.concurrent("a step", () => {
  test.for(["order", "shared"])(
    "of %s is not run again by a retry, and gives the same value",
    async (task) => {
      const { job, did } = await run(task);
      expect(job).toMatchObject({
        state: "completed",
        hasSteps: true,
        result: [{ at: "1970-01-01T00:00:00.000Z" }, null],
      });
      expect(did()).toEqual(["charge", "string", "string"]);
      expect(await desk.steps(job.id)).toMatchObject([
        {
          name: "charge",
          kind: "step",
          state: "completed",
          result: { at: expect.any(String) },
          error: null,
          tries: 1,
        },
        { name: "nothing", startedAt: expect.any(String), finishedAt: expect.any(String) },
      ]);
    },
  );

  test("has all of its task's retries, each under the same key", async () => {
    const { job, did } = await run("flaky");
    expect(job.state).toBe("completed");
    const tries = did().map((line) => line.split(" "));
    expect(tries.map(([name, attempt]) => name + attempt)).toEqual("a1 a2 a3 b1 b2 b3 c1 c2 c3".split(" "));
    expect(new Set(tries.map(([, , key]) => key)).size).toBe(3);
    expect(tries[0][2]).toMatch(/^[\da-f]{8}-[\da-f]{4}-8[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/);
    expect(job.attempts[0].error).toMatchObject({ message: "not yet", step: "a" });
  });

  test("that a crash cuts short repeats with its key, and the crash names it", async () => {
    const { job, did } = await run("crash");
    const [before, key, ...rest] = did();
    expect([job.state, before, rest]).toEqual(["completed", "before", [key]]);
    expect(job.attempts[0].error.step).toBe("cut");
  });

  test("with retries of its own shows its error only after the last, and the task's do not add to them", async () => {
    const { job, did } = await run("ownRetries", { broken: ["call"] });
    expect(job).toMatchObject({ state: "failed", error: { message: "call is broken", step: "call" } });
    expect(job.error.stack).toContain("signalbox.config.ts");
    expect(did()).toEqual(["call", "call", "call", "caught"]);
  });

  test("waits for its retry in no worker, says so, and can be retried at once", async () => {
    const { id, free } = await desk.start("ownRetries", { broken: ["call"], backoff: "30m" });
    const parked = await desk.job(id, "parked");
    expect(parked.waitingFor).toMatchObject({
      reason: "backoff",
      message: expect.stringContaining('Step "call" has failed 1 time'),
    });
    expect(parked.attempts).toMatchObject([{ outcome: "failed", error: { step: "call" } }]);
    free("call");
    await desk.api.post(`/jobs/${id}/end-wait`, { step: "call" });
    expect((await desk.job(id)).result).toBe("answer");
  });

  test("whose error was caught gives the same error on replay", async () => {
    const seen = "RangeError,declined,402,E1,inner";
    expect((await run("fallback")).did()).toEqual(["card", seen, "invoice", seen]);
  });

  test.for([{}, { fails: true }, { role: true }, { hangs: true }])("in SQL commits once: %j", async (how) => {
    expect((await run("reserve", how)).job.result).toEqual([{ count: 1 }]);
  });

  test("in SQL takes an array of queries, and Drizzle", async () => {
    expect((await run("several")).job.result).toEqual([[{ n: 1 }], [{ n: 1 }]]);
    expect((await run("orm")).job.result).toEqual([{ day: "2027-01-04" }]);
  });

  test("is tried again if its error led to a snooze, or to an error that quotes it", async () => {
    expect((await run("snoozes")).job.result).toBe("answer");
    expect((await run("wrapsError")).job.result).toBe("shipped");
  });

  test("beside code that throws is finished and kept", async () => {
    const { job, did } = await run("besideThrow");
    expect([(await desk.steps(job.id))[0].tries, did()]).toEqual([1, ["charged"]]);
  });

  test("that has won a race wins it again on replay", async () => {
    const { id, did, free } = await desk.start("race", { gated: ["slow"] });
    await until("the race is won", () => did().includes("won quick"));
    free("slow");
    await desk.job(id);
    expect(did().filter((line) => line.startsWith("won"))).toEqual(["won quick", "won quick"]);
  });

  test("beside one that fails is finished and kept, and shows its line meanwhile", async () => {
    const { id, did, free } = await desk.start("sides", { broken: ["left"], gated: ["right"] });
    await desk.stepIs(id, "right", "running");
    await desk.stepIs(id, "left", "failed");
    // The step's wait is a short timer, which a search may miss.
    const { steps } = await until("its line is found", async () => {
      const stack = await desk.api.get(`/jobs/${id}/stack`);
      return stack.steps[0].frames.some((frame) => frame.function === "act") && stack;
    });
    expect(steps).toMatchObject([{ name: "right" }]);
    free("left");
    free("right");
    expect((await desk.job(id)).result).toEqual(["left", "right"]);
    expect(did().sort()).toEqual(["left", "left", "right"]);
  });

  test("past its timeout is aborted, even if it spins", async () => {
    const [hung, spun] = await Promise.all([run("hangs"), run("spins")]);
    expect(hung.job.error).toMatchObject({ name: "TimeoutError", step: "call" });
    expect(hung.did()).toEqual(["aborted"]);
    expect(spun.job.error).toMatchObject({ name: "TimeoutError", step: "spin" });
    expect(await desk.states(spun.id)).toEqual({ spin: "failed" });
  });

  test("that follows other code runs, though the job has parked beside it", async () => {
    const { id, tag, did } = await desk.start("beside");
    await desk.stepIs(id, "late", "completed");
    await desk.box.send(tag);
    expect([(await desk.job(id)).state, did()]).toEqual(["completed", ["late"]]);
  });

  test("that is not awaited still runs, and its error fails the job", async () => {
    for (const task of ["unawaited", "floats"]) expect((await run(task)).did()).toEqual(["forgotten"]);
    expect((await run("unawaited", { broken: ["forgotten"] })).job).toMatchObject({
      state: "failed",
      error: { step: "forgotten" },
    });
  });

  test("with a large result is replayed whole, and listed without it", async () => {
    const { job } = await run("large");
    expect(job.result).toBe(4_200_000);
    expect((await desk.steps(job.id))[5]).toMatchObject({ result: null, resultOmitted: true });
    expect((await desk.api.get(`/jobs/${job.id}/steps?name=part-5`)).items[0].result).toHaveLength(700_000);
  });

  test("has its secrets redacted, also where its name says that it is one", async () => {
    const results = (await desk.steps((await run("secrets")).id)).map(({ result }) => result);
    expect(results).toEqual([{ user: "ada", password: "[redacted]" }, "[redacted]"]);
  });
});

describe.concurrent("a sleep", () => {
  test("is no exception: no catch swallows it, and no finally runs early", async () => {
    const { id, did } = await desk.start("guarded");
    const { waitingFor } = await desk.job(id, "parked");
    expect(waitingFor).toMatchObject({
      reason: "sleep",
      message: expect.stringMatching(/^Sleeping in step "nap". The sleep ends in (59 min|1 h)/),
    });
    expect(did()).toEqual([]);
    await desk.api.post(`/jobs/${id}/end-wait`, { step: "nap" });
    expect((await desk.job(id)).state).toBe("completed");
    expect(did()).toEqual(["woke", "cleaned up"]);
    expect(await desk.steps(id)).toMatchObject([{ kind: "sleep", endedBy: expect.any(String) }]);
    expect((await desk.api.request("POST", `/jobs/${id}/end-wait`, { step: "nap" })).status).toBe(409);
  });

  test.for(["returns", "wraps"])("parks a job whose handler %s it", async (task) => {
    expect((await desk.job((await desk.start(task)).id, "parked")).waitingFor.reason).toBe("sleep");
  });

  test("lasts for its duration, or until its time, and spends no attempt", async () => {
    const { job } = await run("naps");
    expect(job.result).toBeGreaterThanOrEqual(600);
    expect(job.attempts.map(({ number }) => number)).not.toContain(2);
  });
});

test.concurrent.for([
  ["twice", "good", /come to a step of this name already/],
  ["nested", "inner", /inside the step "outer"/],
  ["large", "big", /past the limit of 1 MiB/],
  ["promise", "lazy", /holds a promise/],
  ["map", "map", /its result.ids is a Set/],
  ["many", "nap-9999", /limit of 10,000 steps/],
  ["option", "typo", /unknown key "retrys". Did you mean "retries"/],
  ["duration", "nap", /expected a duration/],
  ["noKey", "paid", /either `key` or `keys`/],
  ["unnamed", undefined, /The name of a step/],
  ["undoName", "undo:good", /kept for undos/],
  ["task", "child", /no task is named "sidez". Did you mean "sides"/],
  ["handOff", "left", /Only one task of a job can have steps/],
])(
  "a misuse (%s) fails the job at once, names the step, and keeps those that finished",
  async ([how, step, cause]) => {
    const { job, did } = await run("misuse", { how });
    expect(job).toMatchObject({
      state: "failed",
      error: { name: "InvalidStepError", message: expect.stringMatching(cause) },
    });
    expect(job.error.step).toBe(step);
    if (step) expect(job.error.message).toContain(`"${step}"`);
    expect(job.attempts.filter(({ outcome }) => outcome === "failed")).toHaveLength(1);
    expect([(await desk.states(job.id)).good, did()]).toEqual(["completed", ["good"]]);
  },
);
