// What the nodes run.
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import type { JobContext } from "../../lib/model/jobs/task";
import { order, printLabel } from "./orders/tasks";
import { createRecorder, live, type Beat } from "./records";

type Handler<Payload> = (payload: Payload, ctx: JobContext) => Promise<unknown>;

// A handler whose own connection goes silent waits until its task's timeout.
const OWN_CONNECTION_TIMEOUT = "3s";
const record = createRecorder("records");

function recorded<Payload>(
  markOf: (payload: Payload) => string,
  work: (payload: Payload, ctx: JobContext, beat: Beat) => unknown = () => {},
): Handler<Payload> {
  return (payload, ctx) => record([ctx.job.id, markOf(payload)], (beat) => work(payload, ctx, beat));
}

/** Lives until another run of the same job has been seen alive, which only a broken guard allows. */
async function meetAnotherRun(mark: string, beat: Beat): Promise<void> {
  const [path, token] = [`meeting-${mark}`, randomUUID()];
  const sign = (): void => appendFileSync(path, token);
  const othersSince = (): string => readFileSync(path, "utf8").split(token).slice(1).join("");
  for (sign(); !othersSince(); sign()) await live(1, beat);
  // For the other to see in its turn.
  sign();
}

interface Marked {
  mark: string;
  ms: number;
}
interface Item {
  target: number;
  input: string;
}
interface Changed {
  new: Marked;
}

const own = ({ mark }: Marked): string => mark;
// A killed worker spends a retry of its job, and no job should run out of them.
const patient = { retries: 100, backoff: { base: "50ms", factor: 1 } };

export default {
  lease: Number(process.env.CHAOS_LEASE_MS),
  shutdownGrace: "1s",
  workerMemoryMb: 400,
  pools: {
    default: { workers: 3 },
    coordinator: { workers: 1 },
    foreground: { workers: 3 },
    waits: { workers: 1, jobsPerWorker: 50 },
  },
  queues: { waits: { pool: "waits" } },
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] }, retries: 100, backoff: "50ms" },
  rules: [
    { name: "Follow", table: "public.watched", on: ["insert"], task: "follow" },
    { name: "Stamp", table: "public.stamped", on: ["insert"], when: "before", task: "stamp" },
  ],
  tasks: [
    { name: "quick", run: recorded(own) },
    { name: "echo", run: recorded(own, (payload) => payload) },
    { name: "slow", run: recorded(own, ({ ms }, _, beat) => live(ms, beat)) },
    { name: "wait", queue: "waits", run: recorded(own, ({ ms }, _, beat) => live(ms, beat)) },
    { name: "meet", queue: "waits", run: recorded(own, ({ mark }, _, beat) => meetAnotherRun(mark, beat)) },
    {
      name: "locking",
      timeout: OWN_CONNECTION_TIMEOUT,
      run: recorded(own, ({ ms }, ctx, beat) =>
        ctx.sql.begin(async (tx) => {
          await tx`update counter set n = n + 1`;
          await live(ms, beat);
        }),
      ),
    },
    {
      name: "flaky",
      run: recorded(own, ({ mark }, ctx) => {
        if (ctx.job.attempt === 1) throw new Error(`Not yet: ${mark}`);
      }),
    },
    {
      name: "hog",
      retries: 0,
      run: recorded(own, async (_, __, beat) => {
        // Four times what a worker may have. It stops there, should nothing stop it sooner.
        const eaten: Buffer[] = [];
        while (eaten.push(Buffer.alloc(16 * 2 ** 20, 1)) < 100) await live(1, beat);
        await live(10_000, beat);
        return eaten.length;
      }),
    },
    { name: "follow", run: recorded((change: Changed) => change.new.mark) },
    { name: "stamp", timeout: OWN_CONNECTION_TIMEOUT, run: (): object => ({ stamp: true }) },
    {
      name: "spread",
      coordinator: true,
      run: recorded(own, ({ mark }, ctx) =>
        ctx.fanOut({
          targets: [0, 1, 2, 3, 4],
          stages: ["first", "second"],
          input: mark,
          onSettled: "settled",
        }),
      ),
    },
    { name: "first", run: recorded(({ input, target }: Item) => `${input}/${target}/first`) },
    { name: "second", run: recorded(({ input, target }: Item) => `${input}/${target}/second`) },
    { name: "settled", run: recorded(({ input }: Item) => `${input}/settled`) },
    { name: "order", timeout: OWN_CONNECTION_TIMEOUT, run: order },
    { name: "print-label", run: printLabel },
    { name: "report", run: (_: unknown, ctx: JobContext): object => ({ dueAt: ctx.delivery?.dueAt }) },
  ].map((task) => ({ ...patient, ...task })),
};
