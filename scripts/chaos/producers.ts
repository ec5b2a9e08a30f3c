import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../db/connection";
import { createClient, WriteError } from "../../lib/index";
import { monotonic } from "../../lib/runtime/clock";
import { within } from "../../lib/runtime/deadline";
import type { ApiClient } from "../../lib/test-support/api-client";
import { until } from "../../lib/test-support/until";
import { drawOrder, payOrders, placeOrder } from "./orders/place-order";
import type { Random } from "./random";
import type { Rig } from "./rig";
import type { Told } from "./told";

export interface Producers {
  /** Of quick jobs. It may be changed at any time. */
  perSecond: number;
  enqueue(task: string, ms?: number): Promise<string>;
  stop(): Promise<void>;
}

const GIVE_UP_MS = 3000;
const BULK_EVERY_MS = 200;
const AWKWARD = { text: 'NUL \0, quote " \\, é, 😀, <b>', nested: [[null, 1.5e300]], "": true };

let marks = 0;
/** What a request is known by to its handler, since a request that fails is given no id. */
const newMark = (): string => (++marks).toString(36);

/** Works through every way in, as an application and an operator would, and notes each answer in `told`. */
export async function startProducers(rig: Rig, told: Told, random: Random): Promise<Producers> {
  const box = createClient({ databaseUrl: rig.producerProxy.url });
  const sql = connect(rig.producerProxy.url, { name: "chaos producer", max: 2, queryTimeoutMs: GIVE_UP_MS });
  const api = (): ApiClient => random.pick(rig.consoles).process.api;
  const stopping = new AbortController();
  let limit = 1000;

  async function enqueue(task: string, ms?: number, priority?: number): Promise<string> {
    const mark = newMark();
    const id = await box.enqueue(task, { mark, ms }, { priority });
    told.committed.set(mark, { task, id });
    return id;
  }

  async function bulk(): Promise<void> {
    const length = Math.min(10_000, Math.ceil((producers.perSecond * BULK_EVERY_MS) / 1000));
    const batch = Array.from({ length }, newMark);
    const ids = await box.enqueueMany(batch.map((mark) => ({ task: "quick", payload: { mark } })));
    batch.forEach((mark, index) => told.committed.set(mark, { task: "quick", id: ids[index] }));
  }

  async function echoOverHttp(): Promise<void> {
    const payload = { mark: newMark(), ...AWKWARD };
    const { id } = await api().post("/jobs", { task: "echo", payload });
    told.committed.set(payload.mark, { task: "echo", id });
    told.echoes.set(payload.mark, JSON.stringify(payload));
  }

  /** A row for the rule and a job by SQL, in one transaction that commits or does not. */
  async function inTransaction(commit: boolean): Promise<void> {
    const [row, job] = [newMark(), newMark()];
    if (!commit) told.rolledBack.add(row).add(job);
    const id = await sql.begin(async (tx) => {
      await tx`insert into watched values (${row})`;
      const [{ id }] = await tx<[{ id: string }]>`
        select signalbox.enqueue('quick', jsonb_build_object('mark', ${job}::text)) as id`;
      if (!commit) throw new Error("Roll back");
      return id;
    });
    told.committed.set(row, { task: "follow" }).set(job, { task: "quick", id });
  }

  async function syncWrite(): Promise<void> {
    const mark = newMark();
    try {
      await box.write({ table: "stamped", op: "insert", values: { mark }, timeout: GIVE_UP_MS });
      told.writes.set(mark, true);
    } catch (error) {
      if (error instanceof WriteError && error.code !== "unknown") told.writes.set(mark, false);
    }
  }

  async function track(): Promise<void> {
    const batch = Array.from({ length: 20 }, newMark);
    const events = batch.map((mark) => ({ name: "chaos", data: { mark } }));
    const { status } = await api().request("POST", "/events?wait=true", { events });
    if (status === 201) for (const mark of batch) told.events.add(mark);
  }

  async function kill(): Promise<void> {
    const id = await enqueue("slow", 1500, -1);
    await until("it has started", async () => (await box.getJob(id))?.attempts.length, GIVE_UP_MS);
    told.killsAsked.add(id);
    if ((await api().post(`/jobs/${id}/kill`)).state === "killed") told.kills.set(id, monotonic());
  }

  async function setLimit(): Promise<void> {
    const concurrency = ++limit;
    await api().patch("/queues/waits", { concurrency });
    told.limits.push(concurrency);
  }

  async function askWhy(): Promise<void> {
    for (const job of (await api().get("/jobs?state=ready,scheduled,prefetched,parked&limit=20")).items) {
      told.waiting.seen += 1;
      if (!job.waitingFor?.reason || !job.waitingFor.message) told.waiting.unexplained.push(job.id);
    }
  }

  const names = ["one", "two", "three"];
  for (const name of names) {
    const destination = { type: "webhook" as const, url: `${rig.receiver.url}/${name}` };
    await box.subscriptions.upsert({
      name,
      cron: "*/2 * * * * *",
      task: "report",
      catchUp: "all",
      destination,
    });
  }
  const crashing = { mark: newMark(), key: "paid-a", doomed: true, crashes: true };
  await placeOrder(sql, box, crashing, true);
  told.subscriptions = { names, from: Date.now(), to: Infinity };

  async function every(ms: number, work: () => Promise<unknown>): Promise<void> {
    while (!stopping.signal.aborted) {
      // A fault is expected. An answer that comes late is still noted.
      await Promise.all([
        sleep(ms),
        within(
          GIVE_UP_MS,
          work().catch(() => {}),
        ),
      ]);
    }
  }

  const producers: Producers = {
    perSecond: 1,
    enqueue,
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all(loops);
      told.subscriptions.to = Date.now();
      await within(GIVE_UP_MS, Promise.all([box.close(), sql.end({ timeout: 1 })]));
    },
  };
  const loops = [
    every(BULK_EVERY_MS, bulk),
    every(100, echoOverHttp),
    every(100, () => inTransaction(true)),
    every(500, () => inTransaction(false)),
    every(250, () => enqueue("slow", random.between(50, 500))),
    every(100, () => enqueue("wait", random.between(50, 1000))),
    every(400, () => enqueue("locking", 50)),
    every(400, () => enqueue("flaky")),
    every(500, () => enqueue("spread")),
    every(200, () => placeOrder(sql, box, drawOrder(newMark(), random), random.between(0, 3) < 1)),
    every(700, () => payOrders(sql)),
    every(300, syncWrite),
    every(300, track),
    every(2000, kill),
    every(2000, setLimit),
    every(1000, askWhy),
  ];
  return producers;
}
