import { createRequire } from "node:module";
import { deliverySchema, type Delivery } from "../features/subscriptions/model/deliveries";
import type { ApiClient } from "./api-client";
import type { NodeProcess } from "./cli";
import { createTestRole } from "./database";
import { createEngine, type Engine } from "./engine";
import { startLocalConsole, type LocalConsole } from "./local-console";
import { startWebhookReceiver, type WebhookReceiver } from "./receivers";
import { NEW_YEAR } from "./report-desk";
import { until } from "./until";

/** One node with saved reports on, and a console that does not know their URL. */
export interface SqlDesk {
  engine: Engine;
  node: NodeProcess;
  api: ApiClient;
  server: LocalConsole;
  hooks: WebhookReceiver;
  /** It can read the table `sale`. */
  role: { name: string; url: string };
  subscribe(name: string, task: string, more?: object): Promise<{ id: string }>;
  /** Runs it now, and gives the delivery's id. */
  start(subscription: { id: string }): Promise<string>;
  ended(id: string): Promise<Delivery>;
  /** What the subscription of this name has sent, without CSV's byte order mark. */
  sent(name: string): string[];
  stop(): Promise<void>;
}

const SALES = `
  create table sale (id serial, region text, day date, total numeric);
  insert into sale (region, day, total) values
    ('north', '2026-01-31', 10.50), ('north', '2026-02-01', 20), ('south', '2026-02-02', 30)`;

/** `more` is the source of further keys of the config, which may use `z`. */
export function sqlConfig(savedReports: object = {}, more = ""): string {
  const settings = {
    lease: "5s",
    shutdownGrace: 0,
    pools: { default: { workers: 1, burst: 0 } },
    deliveries: { webhook: { allowHosts: ["127.0.0.1"] }, retries: 0 },
    savedReports: { databaseUrl: { env: "REPORTS_URL" }, ...savedReports },
  };
  const zod = JSON.stringify(createRequire(import.meta.url).resolve("zod"));
  return `import * as z from ${zod};\nexport default { ...${JSON.stringify(settings)}, ${more} };`;
}

export async function startSqlDesk(config: string): Promise<SqlDesk> {
  const [hooks, engine] = await Promise.all([startWebhookReceiver(), createEngine(config)]);
  const role = await createTestRole(engine);
  await engine.sql.unsafe(`${SALES}; grant select on sale to ${role.name}`);
  const [server, node] = await Promise.all([
    startLocalConsole(engine.url),
    engine.startNode({ env: { REPORTS_URL: role.url } }),
  ]);
  const { api } = server;
  return {
    engine,
    node,
    api,
    role,
    server,
    hooks,
    subscribe(name, task, more = {}) {
      const destination = { type: "webhook", url: `${hooks.url}/${name}` };
      return api.post("/subscriptions", { name, cron: NEW_YEAR, task, destination, ...more });
    },
    start: async ({ id }) => (await api.post(`/subscriptions/${id}/run-now`)).id,
    ended: (id) =>
      until(`delivery ${id} has ended`, async () => {
        const delivery = deliverySchema.parse(await api.get(`/deliveries/${id}`));
        return delivery.state !== "pending" && delivery;
      }),
    sent: (name) => hooks.requests(`/${name}`).map(({ body }) => body.toString().replace(/^\uFEFF/, "")),
    async stop(): Promise<void> {
      await Promise.all([server.stop(), hooks.stop()]);
      await engine.stop();
    },
  };
}
