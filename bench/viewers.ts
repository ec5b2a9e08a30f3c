// What open browsers cost the database, while a node runs 50 jobs a second beside a backlog of 2,000.
import { setTimeout as sleep } from "node:timers/promises";
import { createApiClient } from "../lib/test-support/api-client";
import { spawnConsole, type ConsoleProcess } from "../lib/test-support/cli";
import { createEngine } from "../lib/test-support/engine";
import { countStatements } from "./support/count-statements";
import { backendsCpuMs } from "./support/cpu";
import { openViewer, PAGES, type Viewer } from "./support/viewer";

const SECONDS = Number(process.env.SECONDS_EACH ?? 10);
const USERS = 20;
const CONFIG = `
const run = ({ ms }, ctx) => ctx.sleep(ms);
export default { tasks: [{ name: "mail", run }, { name: "report", run }, { name: "later", queue: "held", run }] };`;

const engine = await createEngine(CONFIG);
const { sql, box } = engine;
const counter = await countStatements(engine.url);
const consoles: ConsoleProcess[] = [];
const cookies: string[] = [];

async function signInUsers({ url, api }: ConsoleProcess): Promise<void> {
  for (let user = 0; user < USERS; user++) {
    const login = { name: `user-${user}`, password: `the password of ${user} is long` };
    await api.post("/users", { ...login, role: ["viewer", "operator", "admin"][user % 3] });
    const { headers } = await createApiClient(url).request("POST", "/session", login);
    cookies.push(
      headers
        .getSetCookie()
        .map((cookie) => cookie.split(";")[0])
        .join("; "),
    );
  }
}

async function backends(): Promise<number[]> {
  const rows = await sql<
    { pid: number }[]
  >`select pid from pg_stat_activity where client_port = any (${counter.ports()}::int[])`;
  return rows.map((row) => row.pid);
}

interface Load {
  cpu: number;
  statements: number;
  replies: number;
}

/** Each figure is per second, and covers all that the console processes ask, their own chores included. */
async function measure(count: number, pages: string[], shared = true): Promise<Load> {
  const viewers: Viewer[] = [];
  try {
    for (const [index, cookie] of cookies.slice(0, count).entries()) {
      const page = PAGES[pages[index % pages.length] ?? ""] ?? {};
      viewers.push(openViewer(consoles[index % consoles.length]?.url ?? "", { cookie }, page, shared));
      // So that their timers are out of step, as those of real browsers are.
      await sleep(53);
    }
    await sleep(1500);
    const replies = (): number => viewers.reduce((sum, viewer) => sum + viewer.replies(), 0);
    const before = { statements: counter.statements(), replies: replies() };
    const cpu = await backendsCpuMs(backends, SECONDS * 1000);
    return {
      cpu: cpu / SECONDS,
      statements: (counter.statements() - before.statements) / SECONDS,
      replies: (replies() - before.replies) / SECONDS / count,
    };
  } finally {
    viewers.forEach((viewer) => viewer.close());
  }
}

let work: NodeJS.Timeout | undefined;
try {
  await engine.set("queue", "held", "paused", true);
  await engine.startNode({ name: "bench" });
  const first = await spawnConsole({ databaseUrl: counter.url });
  consoles.push(first);
  await signInUsers(first);
  await box.enqueueMany(Array.from({ length: 2000 }, () => ({ task: "later", payload: { ms: 1 } })));
  const jobs = [400, 20, 20, 20, 20].map((ms) => ({ task: ms > 100 ? "report" : "mail", payload: { ms } }));
  work = setInterval(() => void box.enqueueMany(jobs), 100);

  // Opens the pool's connections and prepares their statements, which would count against the first row.
  const warming = cookies
    .slice(0, 4)
    .map((cookie) => openViewer(first.url, { cookie }, { ...PAGES.Workers, ...PAGES.Overview }, false));
  await sleep(4000);
  warming.forEach((viewer) => viewer.close());

  const one = await measure(1, ["Overview"]);
  const loads: Record<string, Load> = {
    "1 browser on the Overview": one,
    "20 on the Overview": await measure(USERS, ["Overview"]),
    "20 on the Overview and Workers": await measure(USERS, ["Overview", "Workers"]),
    "20 on the Overview, sharing off": await measure(USERS, ["Overview"], false),
  };
  consoles.push(await spawnConsole({ databaseUrl: counter.url }));
  loads["20 on the Overview, 2 console processes"] = await measure(USERS, ["Overview"]);

  const rows = Object.entries(loads).map(([name, { cpu, statements, replies }]) => [
    name,
    {
      "database CPU, ms/s": cpu.toFixed(1),
      "CPU ratio": (cpu / one.cpu).toFixed(2),
      "statements/s": statements.toFixed(1),
      "statement ratio": (statements / one.statements).toFixed(2),
      "replies/s to each": replies.toFixed(1),
    },
  ]);
  console.table(Object.fromEntries(rows));
} finally {
  clearInterval(work);
  await Promise.all(consoles.map((each) => each.stop()));
  counter.close();
  await engine.stop();
}
