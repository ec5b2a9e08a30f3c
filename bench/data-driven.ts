// The rows of one data-driven subscription, beside as many plain subscriptions that fall due together. Both post the same
// bodies to the same paths of one receiver, each from a new database and node. The time runs from the due time to the last
// arrival, so it includes the list and the making of the records. ROWS and ROUNDS set the size.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { importSubscriptions, upsertSubscription } from "../lib/features/subscriptions";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { until } from "../lib/test-support/until";
import { median, spread } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const ROWS = setting("ROWS", 20_000);
const ROUNDS = setting("ROUNDS", 3);
const NEW_YEAR = "0 0 1 1 *";
/** Time for a node to see a peak coming. */
const LEAD_MS = 3000;

const arrivals = new Map<string, number>();
const receiver = createServer(async (request, response) => {
  const { branch } = JSON.parse(await text(request)) as { branch: number };
  if (request.url === `/${branch}`) arrivals.set(request.url, Date.now());
  response.end();
});
await once(receiver.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;

const CONFIG = `export default {
  tasks: [
    { name: "report", run: ({ branch }) => ({ branch }) },
    { name: "branches", report: true,
      run: () => Array.from({ length: ${ROWS} }, (_, branch) => ({ branch, to: "${url}/" + branch })) },
  ],
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
};`;

const KINDS: Record<string, (engine: Engine) => Promise<unknown>> = {
  Plain({ sql }) {
    const rows = Array.from(
      { length: ROWS },
      (_, n) => `Report ${n},${NEW_YEAR},report,"{""branch"":${n}}",webhook,${url}/${n}`,
    );
    const file = Buffer.from(["name,cron,task,params,type,to", ...rows].join("\n"));
    return importSubscriptions(sql, file, { actor: "bench" });
  },
  "Data-driven": ({ sql }) =>
    upsertSubscription(sql, {
      name: "Reports",
      cron: NEW_YEAR,
      task: "report",
      forEach: { task: "branches" },
      destination: { type: "webhook", url },
    }),
};

async function measure(
  subscribe: (engine: Engine) => Promise<unknown>,
): Promise<{ first: number; last: number }> {
  const engine = await createEngine(CONFIG);
  try {
    await Promise.all([engine.startNode(), subscribe(engine)]);
    arrivals.clear();
    const due = new Date(Math.ceil((Date.now() + LEAD_MS) / 1000) * 1000);
    await engine.sql`update signalbox.subscription set next_due_at = ${due}::timestamptz`;
    await until("all have arrived", () => arrivals.size === ROWS, 600_000);
    const times = [...arrivals.values()].map((at) => at - due.getTime()).sort((a, b) => a - b);
    return { first: times[0] ?? 0, last: times.at(-1) ?? 0 };
  } finally {
    await engine.stop();
  }
}

const kinds = Object.entries(KINDS).map(([name, subscribe]) => ({
  name,
  subscribe,
  first: [] as number[],
  last: [] as number[],
}));
for (let round = 0; round < ROUNDS; round++) {
  for (const kind of round % 2 ? kinds.toReversed() : kinds) {
    const { first, last } = await measure(kind.subscribe);
    kind.first.push(first);
    kind.last.push(last);
  }
}
receiver.close().closeAllConnections();

const plainMs = median(kinds[0]?.last ?? []);
printTable(
  [`${whole(ROWS)} deliveries`, "First arrives, ms", "Last arrives, ms", "A second", "Rate over plain"],
  kinds.map(({ name, first, last }) => [
    name,
    spread(first),
    spread(last),
    whole((1000 * ROWS) / median(last)),
    (plainMs / median(last)).toFixed(2),
  ]),
);
console.log(`Median (least to most) of ${ROUNDS} rounds.`);
