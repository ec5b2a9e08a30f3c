import { VIEWS } from "../../components/shell/views";
import type { Finding } from "../../lib/features/findings/model/api";
import { until } from "../../lib/test-support/until";
import type { Deployment, DeploymentOptions } from "./deployment";

/** A long name with nowhere to break. */
const long = (start: string): string => `${start}_for_the_northern_and_western_regional_distribution_centres`;

export const NAMES = {
  queue: long("invoices"),
  idleQueue: long("archive"),
  hang: long("reconcile"),
  echo: long("notify"),
  rule: "Recalculate the service level of every related incident whenever its assignment group changes",
  subscription: "Weekly summary of overdue invoices for the northern and western regional finance teams",
  table: "returns_for_the_northern_and_western_distribution_centres",
  user: long("dispatcher"),
};
const ERROR = `The carrier refused the manifest: ${long("no_route")} is not a known depot. `.repeat(3);

const CONFIG = `const names = ${JSON.stringify(NAMES)};
const hang = async (_, ctx) => {
  ctx.progress(40, ${JSON.stringify(ERROR)});
  await new Promise((resolve) => setTimeout(resolve, 600_000));
};
const echo = (payload, ctx) => {
  ctx.track(names.echo, payload);
  if ((payload.target ?? payload).fail) throw new Error(${JSON.stringify(ERROR)});
  return payload;
};
export default {
  tasks: [
    { name: names.hang, run: hang, queue: names.queue },
    { name: names.echo, run: echo, retries: 0, rateLimit: { max: 1000, per: "1m" } },
    { name: "rollout", coordinator: true, run: ({ targets }, ctx) => ctx.fanOut({ targets, stages: Array(7).fill(names.echo) }) },
  ],
  reports: [{ name: names.rule, description: ${JSON.stringify(ERROR)}, sql: "select 1" }],
  queues: { [names.queue]: { concurrency: 50 }, [names.idleQueue]: {} },
  pools: { default: { workers: 2, burst: 0 }, foreground: { workers: 1 } },
  sync: { queueTimeout: "10m", timeout: "20m" },
  rules: [
    { name: names.rule, table: "public.ticket", on: ["insert", "update"], condition: "new.id > 0", task: names.hang },
    { name: names.rule + " back", table: "public.ticket", on: ["delete"], task: names.echo },
    { name: names.rule + " first", table: "public." + names.table, on: ["insert"], when: "before", task: names.hang },
  ],
  alerts: { guards: [{ name: names.rule, kind: "failing-task", remedy: "deactivate-rule", after: "1h" }] },
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] }, backoff: "1h" },
  events: { samplingInterval: "1s" },
  stuckAfter: "1s",
  findings: { interval: "500ms" },
};`;

/** A deployment in which every name is long. */
export const CROWDED: DeploymentOptions = {
  files: CONFIG,
  schema: `create table ticket (id int primary key); create table ${NAMES.table} (id int primary key)`,
  nodes: 0,
};

/** Fills a `CROWDED` deployment. Returns every view's path, with the tables that then have rows on it. */
export async function crowd(signalbox: Deployment, hookUrl: string): Promise<Record<string, string[]>> {
  const { api, sql } = signalbox;
  const node = await signalbox.startNode(long("node"));
  const ends = (path: string): Promise<unknown> =>
    until(`${path} has failed`, async () => (await api.get(path)).state === "failed");

  await api.post("/jobs", { task: NAMES.echo, payload: { note: ERROR } });
  const failed = await api.post("/jobs", { task: NAMES.echo, payload: { fail: true } });
  const fanned = await api.post("/jobs", {
    task: "rollout",
    payload: { targets: [long("host"), { fail: true }] },
  });
  const subscribe = (name: string, destination: object): Promise<{ id: string }> =>
    api.post("/subscriptions", { name, cron: "5,35 8-17 1-7 1,7 *", task: NAMES.echo, destination });
  const calendar = long("holidays");
  await api.post("/calendars", { name: calendar, holidays: [{ date: "2099-12-25", name: long("closure") }] });
  await api.post("/shared-schedules", {
    name: long("month_end"),
    cron: "0 9 L * *",
    calendar,
    onHoliday: "before",
  });
  const filed = await subscribe(NAMES.subscription, { type: "file", path: `${long("reports")}/` });
  const hooked = await subscribe(long("sales"), { type: "webhook", url: hookUrl });
  const delivery = await api.post(`/subscriptions/${filed.id}/run-now`);
  const retried = await api.post(`/subscriptions/${hooked.id}/run-now`);
  await Promise.all([
    ends(`/jobs/${failed.id}`),
    ends(`/jobs/${fanned.id}`),
    ends(`/deliveries/${delivery.id}`),
  ]);
  await until("a delivery waits for a retry", async () => (await api.get(`/deliveries/${retried.id}`)).cause);

  await api.patch(`/queues/${NAMES.queue}`, { prefetch: 5, concurrency: 40 });
  await sql`insert into ticket select generate_series(1, 14)`;
  await api.post("/jobs", { task: NAMES.echo, payload: {}, runAt: "2099-01-01T00:00:00Z" });
  await api.patch(`/queues/${NAMES.idleQueue}`, { paused: true });
  await api.patch("/tasks/rollout", { paused: true });
  await api.post(`/rules/${encodeURIComponent(`${NAMES.rule} back`)}/deactivate`);
  await api.post("/users", { name: NAMES.user, role: "operator", password: "a long enough password" });
  await api.post("/tokens", { name: long("deploys"), role: "operator" });
  await api.post("/alerts/channels", { name: long("pager"), type: "webhook", url: hookUrl });
  const stuck = await until("a stuck line is found", async () => {
    const open: Finding[] = (await api.get("/findings")).items;
    return open.find(({ evidence }) => evidence.code?.source);
  });
  const [running] = (await api.get("/jobs?state=running")).items;

  // One holds the only semaphore and the other queues. Neither is answered before the deployment stops.
  for (const id of [1, 2]) {
    const write = { op: "insert", values: { id }, actor: NAMES.user };
    api.post(`/records/${NAMES.table}`, write).catch(() => undefined);
  }
  await until("a caller is queued", async () => {
    const { inUse, queued } = await api.get("/transactions/semaphores");
    return inUse === 1 && queued === 1;
  });

  return {
    ...Object.fromEntries(VIEWS.map(({ path }) => [path, []])),
    "/": ["Paused or deactivated", "Changed from the config"],
    "/findings": ["Findings"],
    "/workers": [`Workers of pool default on ${node.name}`],
    "/transactions": ["Transactions", "Queued callers"],
    "/queues": ["Queues", "Why jobs wait", "Prefetch and limits", "Tasks"],
    "/triggers": ["Triggers"],
    "/history": ["Failures by error", "Finished jobs"],
    "/look-back": ["Ranking", "Tasks"],
    "/rules": ["Rules"],
    "/reports": ["Reports"],
    "/reports?tab=calendars": ["Calendars"],
    "/reports?tab=schedules": ["Shared schedules"],
    "/subscriptions": ["Subscriptions"],
    "/deliveries": ["Causes", "Deliveries"],
    "/deliveries?state=all": ["Causes", "Deliveries"],
    "/events": ["Events"],
    "/audit": ["Audit log"],
    "/settings": ["Alert channels", "Guards", "Users", "API tokens", "Sessions"],
    "/runbook": [],
    [`/tasks/${NAMES.echo}`]: ["Errors", "Releases"],
    [`/findings/${stuck.id}`]: [],
    [`/jobs/${running.id}`]: [],
    [`/jobs/${failed.id}`]: [],
    [`/jobs/${fanned.id}`]: ["Failures by error", "Targets by stages"],
  };
}
