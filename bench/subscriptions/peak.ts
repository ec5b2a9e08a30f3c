// Deliveries that fall due together, beside graphile-worker posting the same bodies to the same receiver. Each round
// has new processes, which have run no job and are idle at the due time.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageRoot } from "../../db/package-root";
import { importSubscriptions } from "../../lib/features/subscriptions";
import { createTestDatabase } from "../../lib/test-support/database";
import type { Engine } from "../../lib/test-support/engine";
import { untilNoJobIsLive } from "../../lib/test-support/jobs";
import { spawnProcess } from "../../lib/test-support/processes";
import type { WebhookReceiver } from "../../lib/test-support/receivers";
import { until } from "../../lib/test-support/until";
import { tuned } from "../peers/spawn-consumers";
import { setting } from "../support/report";
import type { PosterSetup } from "./graphile-poster";
import { csv } from "./rows";

export const PEAK = setting("PEAK", 800);
/** At least this long passes between the start of a round's setup and its due time. */
const LEAD_MS = setting("LEAD_MS", 5000);

/** It finds a job with `runAt` only by polling. The first is its default. */
export const GRAPHILE_POLLS_MS = [2000, 100];

/** As many at once as Signalbox sends to one host. */
export const GRAPHILE = tuned({
  concurrentJobs: 64,
  maxPoolSize: 10,
  localQueue: { size: 1000 },
  completeJobBatchDelay: 0,
  failJobBatchDelay: 0,
});

/** Milliseconds from the due time. */
export interface Arrivals {
  first: number;
  last: number;
}

let rounds = 0;

const dueIn = (ms: number): Date => new Date(Math.ceil((Date.now() + ms) / 1000) * 1000);

async function arrivals(hooks: WebhookReceiver, path: string, due: Date): Promise<Arrivals> {
  if (Date.now() > due.getTime()) throw new Error("The setup ran past the due time. Raise LEAD_MS");
  await sleep(due.getTime() - Date.now());
  await until("all have arrived", () => hooks.accepted(path).length >= PEAK, 300_000);
  const times = hooks.accepted(path).map(({ at }) => at - due.getTime());
  return { first: Math.min(...times), last: Math.max(...times) };
}

function checkOnceEach(hooks: WebhookReceiver, path: string): void {
  const bodies = hooks.requests(path).map(({ body }) => body.toString());
  const distinct = new Set(bodies);
  if (bodies.length !== PEAK || !bodies.every((_, branch) => distinct.has(JSON.stringify({ branch }))))
    throw new Error(`${bodies.length} requests with ${distinct.size} bodies arrived, for ${PEAK} reports`);
}

export async function signalboxPeak(engine: Engine, hooks: WebhookReceiver): Promise<Arrivals> {
  const path = `/round-${++rounds}`;
  const node = await engine.startNode();
  try {
    const due = dueIn(LEAD_MS);
    await importSubscriptions(engine.sql, Buffer.from(csv(PEAK, hooks.url + path, due)), { actor: "bench" });
    const times = await arrivals(hooks, path, due);
    await untilNoJobIsLive(engine.sql);
    checkOnceEach(hooks, path);
    return times;
  } finally {
    await node.stop();
  }
}

export async function graphilePeak(hooks: WebhookReceiver, pollInterval: number): Promise<Arrivals> {
  const path = `/round-${++rounds}`;
  const { url, sql, drop } = await createTestDatabase();
  const setup: PosterSetup = {
    databaseUrl: url,
    to: hooks.url + path,
    settings: { ...GRAPHILE, pollInterval },
  };
  const script = join(packageRoot(), "bench", "subscriptions", "graphile-poster.ts");
  const poster = spawnProcess(process.execPath, ["--import", "tsx", script, JSON.stringify(setup)], {
    env: { NO_LOG_SUCCESS: "1" },
  });
  try {
    await poster.waitForOutput(/^Ready/m);
    // At any point between two of its polls.
    const due = dueIn(LEAD_MS / 5 + Math.random() * pollInterval);
    await sql`
      select count(graphile_worker.add_job('post', json_build_object('branch', n), run_at => ${due}::timestamptz))
      from generate_series(0, ${PEAK - 1}::integer) n`;
    const times = await arrivals(hooks, path, due);
    checkOnceEach(hooks, path);
    return times;
  } finally {
    await poster.stop();
    await drop();
  }
}
