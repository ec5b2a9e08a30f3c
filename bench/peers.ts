// Signalbox beside graphile-worker, pg-boss and bare SQL. ROWS=drain,bulk picks rows, ONLY=signalbox,tuned picks
// contenders by a part of their names, RUNS is the number of rounds, and SCALE=0.1 makes every row a tenth as large.
import { createHash } from "node:crypto";
import { bareSql } from "./peers/bare-sql";
import { WAIT_MS, WAITS_AT_ONCE, type Contender, type NewJob, type Work } from "./peers/contender";
import { Databases, type Database } from "./peers/databases";
import { graphileWorker } from "./peers/graphile-worker";
import { PEER_VERSIONS } from "./peers/install";
import { pgBoss } from "./peers/pg-boss";
import { signalbox } from "./peers/signalbox";
import { tableOf } from "./peers/table";
import { drain, enqueue, idleStart, type Trial } from "./peers/trials";

interface Row {
  title: string;
  work: Work;
  contenders: Contender[];
  backlog?(): NewJob[];
  run(contender: Contender, database: Database): Promise<Trial>;
}

const RUNS = Number(process.env.RUNS ?? 5);
const scaled = (count: number): number => Math.ceil(count * Number(process.env.SCALE ?? 1));
const count = (value: number): string => value.toLocaleString("en");

const NO_OPS: Work = { tasks: 1, queues: 1, handler: "instant" };
const ALL = [
  signalbox(),
  ...[graphileWorker, pgBoss].flatMap((peer) => [peer("tuned"), peer("defaults")]),
  bareSql,
];

/** Text that does not compress, and that makes a payload about 1 KiB. */
function filler(n: number): string {
  return createHash("shake256", { outputLength: 750 }).update(String(n)).digest("base64");
}

function drainRow(what: string, total: number, work: Work, { contenders = ALL, filled = false } = {}): Row {
  return {
    title: `Drain ${count(total)} ${what}`,
    work,
    contenders,
    backlog: () =>
      Array.from({ length: total }, (_, n) => ({
        task: `task${n % work.tasks}`,
        payload: filled ? { n, filler: filler(n) } : { n },
      })),
    run: (contender, database) => drain(contender, database, work, total),
  };
}

function enqueueRow(how: string, total: number, batch: number, callers: number): Row {
  return {
    title: `Enqueue ${count(total)} jobs ${how}`,
    work: NO_OPS,
    // Only pg-boss has two ways to enqueue, and only for one job.
    contenders: ALL.filter(
      ({ kind, library }) => kind !== "defaults" || (library === "pg-boss" && batch === 1),
    ),
    run: (contender, database) => enqueue(contender, database, { total, batch, callers }),
  };
}

const TIMED: Work = { ...NO_OPS, handler: "timed" };
const ROWS: Record<string, Row> = {
  drain: drainRow("no-op jobs", scaled(200_000), NO_OPS),
  payloads: drainRow(
    "jobs of 1 KiB over 20 tasks and 5 queues",
    scaled(200_000),
    { ...NO_OPS, tasks: 20, queues: 5 },
    { filled: true },
  ),
  bulk: enqueueRow("in batches of 5,000", scaled(50_000), 5000, 1),
  single: enqueueRow("one after another", scaled(2000), 1, 1),
  enqueuers: enqueueRow("from 50 callers, each with a connection", scaled(5000), 1, 50),
  idle: {
    title: `Enqueue to start when idle, over ${count(scaled(300))} jobs`,
    work: TIMED,
    contenders: ALL,
    run: (contender, database) => idleStart(contender, database, TIMED, scaled(300)),
  },
  waits: drainRow(`waits of ${WAIT_MS} ms, ${WAITS_AT_ONCE} at once`, scaled(20_000), {
    ...NO_OPS,
    handler: "waits",
  }),
  nodes: drainRow("no-op jobs on 1, 2 and 4 nodes", scaled(200_000), NO_OPS, {
    contenders: [1, 2, 4].map((nodes) => signalbox(nodes)),
  }),
};

async function measure(row: Row): Promise<void> {
  const only = (process.env.ONLY ?? "").toLowerCase().split(",");
  const contenders = row.contenders.filter(({ name }) =>
    only.some((part) => name.toLowerCase().includes(part)),
  );
  const results = new Map(contenders.map((contender): [Contender, Trial[]] => [contender, []]));
  const databases = new Databases(row.work, row.backlog);
  const from = performance.now();
  try {
    for (let run = 0; run < RUNS; run++) {
      for (const contender of run % 2 ? contenders.toReversed() : contenders)
        results
          .get(contender)
          ?.push(await databases.withCopy(contender, (database) => row.run(contender, database)));
    }
  } finally {
    await databases.close();
  }
  const seconds = Math.round((performance.now() - from) / 1000);
  console.log(`\n### ${row.title}\n\n${tableOf(results)}\n\n(Rounds: ${RUNS}, in ${seconds} s.)`);
}

const wanted = process.env.ROWS?.split(",") ?? Object.keys(ROWS);
const unknown = wanted.filter((name) => !(name in ROWS));
if (unknown.length > 0)
  throw new Error(`No row is named ${unknown.join(", ")}. There are: ${Object.keys(ROWS).join(", ")}.`);
console.log(
  Object.entries(PEER_VERSIONS)
    .map((peer) => peer.join(" "))
    .join(", "),
);
for (const name of wanted) await measure(ROWS[name] as Row);
