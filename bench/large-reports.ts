// Memory while many large reports fall due together: REPORTS of REPORT_MB each, to each of DESTINATIONS in turn
// (webhook, email, file), and then DOWNLOADS of them at once from a console. Sizes are from Linux's /proc.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { SMTPServer } from "smtp-server";
import type { DestinationInput } from "../lib/destinations/model";
import { countJobs } from "../lib/engine/store";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { until } from "../lib/test-support/until";
import { timed } from "./support/measure";
import { peakMb } from "./support/memory";
import { printTable, setting, whole } from "./support/report";

const REPORTS = setting("REPORTS", 110);
const BYTES = Math.round(setting("REPORT_MB", 24) * 2 ** 20);
const DOWNLOADS = Math.min(REPORTS, setting("DOWNLOADS", 20));
const DESTINATIONS = (process.env.DESTINATIONS ?? "webhook,email,file").split(",");
/** JSON rows, since the console redacts those as it serves them. */
const ROW = '{"branch":"North","total":1234.5,"note":"The same in each row"},';

const config = (smtpPort: number): string => `export default {
  tasks: [{ name: "report", run: () => ({ filename: "r.json", contentType: "application/json", body: Buffer.alloc(${BYTES}, '${ROW}') }) }],
  deliveries: {
    webhook: { allowHosts: ["127.0.0.1"] },
    smtp: { url: "smtp://127.0.0.1:${smtpPort}", from: "reports@example.com" },
    file: { root: "out" },
  },
};`;

/** Each message that a receiver has begun to get, by its report's number, and whether all of it came. */
let received: { n: string; intact: boolean }[] = [];

const DIGEST = createHash("md5").update(Buffer.alloc(BYTES, ROW)).digest("hex");

async function isIntact(body: AsyncIterable<Uint8Array>): Promise<boolean> {
  const hash = createHash("md5");
  for await (const chunk of body) hash.update(chunk);
  return hash.digest("hex") === DIGEST;
}

const hooks = createServer({ requestTimeout: 0 }, (request, response) => {
  const message = { n: request.url?.slice(1) ?? "", intact: false };
  received.push(message);
  isIntact(request).then(
    (intact) => ((message.intact = intact), response.end()),
    () => response.destroy(),
  );
});

const mail = new SMTPServer({
  disabledCommands: ["STARTTLS"],
  authOptional: true,
  disableReverseLookup: true,
  closeTimeout: 100,
  onData(stream, { envelope }, done): void {
    const message = { n: envelope.rcptTo[0]?.address.split("@")[0] ?? "", intact: false };
    received.push(message);
    stream.resume().on("end", () => {
      message.intact = stream.byteLength > (BYTES * 4) / 3;
      done();
    });
  },
}).on("error", () => {});

async function portOf(server: Server): Promise<number> {
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

/** Counts the files that have been delivered, and removes them so as not to fill the disk. */
async function collectFiles({ sql, project }: Engine): Promise<void> {
  const seen = new Set(received.map(({ n }) => n));
  for (const { n } of await sql<
    { n: string }[]
  >`select name as n from signalbox.delivery where state = 'delivered'`) {
    if (seen.has(n)) continue;
    received.push({ n, intact: statSync(project.path(`out/${n}`)).size === BYTES });
    rmSync(project.path(`out/${n}`));
  }
}

async function downloadMb(engine: Engine): Promise<string> {
  const server = await spawnConsole({ databaseUrl: engine.url });
  try {
    const idleMb = peakMb(server.pid);
    const rows = await engine.sql<{ id: string }[]>`select id from signalbox.delivery limit ${DOWNLOADS}`;
    const headers = { authorization: `Bearer ${server.token}` };
    const download = async ({ id }: { id: string }): Promise<void> => {
      const { body } = await fetch(`${server.url}/api/v1/deliveries/${id}/report`, { headers });
      if (!body || !(await isIntact(body)))
        throw new Error(`The download of delivery ${id} is not its report`);
    };
    const ms = await timed(() => Promise.all(rows.map(download)));
    return `${DOWNLOADS} downloads at once took ${whole(ms)} ms, and the console from ${whole(idleMb)} to ${whole(peakMb(server.pid))} MB`;
  } finally {
    await server.stop();
  }
}

const [hookPort, smtpPort] = await Promise.all([
  portOf(hooks.listen(0, "127.0.0.1")),
  portOf(mail.listen(0, "127.0.0.1")),
]);

function destinationOf(type: string, n: number): DestinationInput {
  if (type === "webhook") return { type, url: `http://127.0.0.1:${hookPort}/${n}` };
  if (type === "email") return { type, to: `${n}@example.com` };
  if (type === "file") return { type, path: String(n) };
  throw new Error(`DESTINATIONS: expected webhook, email or file, not "${type}"`);
}

async function measure(type: string, engine: Engine): Promise<string[]> {
  const { sql, box } = engine;
  received = [];
  const node = await engine.startNode({ name: "one" });
  for (let n = 0; n < REPORTS; n++)
    await box.subscriptions.upsert({
      name: String(n),
      cron: "0 0 1 1 *",
      task: "report",
      destination: destinationOf(type, n),
    });
  const workers = new Map<number, { sends: boolean; mb: number }>();
  async function isDone(): Promise<boolean> {
    const [{ ended }] = await sql<[{ ended: number }]>`
      select count(*)::integer as ended from signalbox.delivery where state <> 'pending'`;
    for (const { pid, pool } of (await engine.status("one")).workers)
      if (pid)
        workers.set(pid, { sends: pool === "deliveries", mb: peakMb(pid) || (workers.get(pid)?.mb ?? 0) });
    if (type === "file") await collectFiles(engine);
    return ended === REPORTS;
  }
  await sql`update signalbox.subscription set next_due_at = date_trunc('second', now())`;
  const ms = await timed(() => until("all have ended", isDone, 3_600_000));

  const mostMb = (sends: boolean): string =>
    whole(Math.max(...[...workers.values()].filter((each) => each.sends === sends).map(({ mb }) => mb)));
  const arrived = new Set(received.filter(({ intact }) => intact).map(({ n }) => n)).size;
  const retried = await countJobs(sql, { state: "finished", where: sql`j.attempts > 1` });
  const gone = [...workers.keys()].filter((pid) => peakMb(pid) === 0).length;
  if (arrived !== REPORTS || received.length !== REPORTS || retried + gone > 0) process.exitCode = 1;
  const counts = [received.length, arrived, retried, gone].map(whole);
  return [type, (ms / 1000).toFixed(1), whole(peakMb(node.pid)), mostMb(true), mostMb(false), ...counts];
}

const rows: string[][] = [];
let downloads: string | undefined;
try {
  for (const type of DESTINATIONS) {
    const engine = await createEngine(config(smtpPort));
    try {
      rows.push(await measure(type, engine));
      downloads ??= await downloadMb(engine);
    } finally {
      await engine.stop();
    }
  }
} finally {
  hooks.close();
  mail.close();
}
const title = `${whole(REPORTS)} reports of ${whole(BYTES / 2 ** 20)} MiB`;
printTable(
  [
    title,
    "Seconds",
    "Node, MB",
    "Sender, MB",
    "Largest renderer, MB",
    "Messages",
    "Arrived whole",
    "Retried",
    "Workers ended",
  ],
  rows,
);
console.log(downloads);
