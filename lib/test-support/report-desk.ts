import { deliverySchema, type Delivery } from "../features/subscriptions/model/deliveries";
import type { Subscription } from "../features/subscriptions/model/subscriptions";
import type { ApiClient } from "./api-client";
import { spawnConsole, type NodeProcess } from "./cli";
import { createEngine, type Engine } from "./engine";
import { startLocalConsole } from "./local-console";
import {
  startMailReceiver,
  startWebhookReceiver,
  type MailReceiver,
  type WebhookReceiver,
} from "./receivers";
import { RENDER_TABLE, reportConfig } from "./report-project";
import { until } from "./until";

export const SECRET = `whsec_${Buffer.from("a key that only these tests use").toString("base64")}`;
export const SMTP_PASSWORD = "smtp-password";
export const NEW_YEAR = "0 0 1 1 *";

/** One node, one console and real receivers, driven through the API. */
export interface ReportDesk {
  engine: Engine;
  node: NodeProcess;
  api: ApiClient;
  hooks: WebhookReceiver;
  mail: MailReceiver;
  webhook(path: string, secret?: string): object;
  subscribe(name: string, destination?: object, more?: object): Promise<Subscription>;
  /** These three wait until the delivery has ended. */
  ended(id: string): Promise<Delivery>;
  run(subscription: Subscription): Promise<Delivery>;
  rerun(delivery: Delivery, body?: object): Promise<Delivery>;
  stop(): Promise<void>;
}

/** `deliveries` and `more` are laid over the config, and `env` is for both processes. `amend` may change its source. */
export async function startReportDesk(
  deliveries: object = {},
  more: object = {},
  env?: NodeJS.Dict<string>,
  amend = (source: string): string => source,
): Promise<ReportDesk> {
  const [hooks, mail] = await Promise.all([startWebhookReceiver(), startMailReceiver()]);
  const smtp = { url: mail.url.replace("//", `//user:${SMTP_PASSWORD}@`), from: "reports@example.com" };
  const schedules = [{ name: "Tick", cron: "* * * * * *", task: "report", payload: { tick: true } }];
  const engine = await createEngine(amend(reportConfig({ smtp, ...deliveries }, { schedules, ...more })));
  await engine.sql.unsafe(RENDER_TABLE);
  // From another folder, to show that `file.root` starts from the config's.
  const node = engine.startNode({
    cwd: process.env.SIGNALBOX_TEST_TMP,
    args: ["--config", engine.project.configPath],
    env,
  });
  // Proxies and certificates are read from a process's own environment.
  const starting = env ? spawnConsole({ databaseUrl: engine.url, env }) : startLocalConsole(engine.url);
  const [server, started] = await Promise.all([starting, node]);
  const { api } = server;

  const webhook = (path: string, secret?: string): object => ({
    type: "webhook",
    url: hooks.url + path,
    secret,
  });
  const ended = (id: string): Promise<Delivery> =>
    until(`delivery ${id} has ended`, async () => {
      const delivery = deliverySchema.parse(await api.get(`/deliveries/${id}`));
      return delivery.state !== "pending" && delivery;
    });
  return {
    engine,
    node: started,
    api,
    hooks,
    mail,
    webhook,
    ended,
    subscribe: (name, destination = webhook(`/${name}`), more = {}) =>
      api.post("/subscriptions", { name, cron: NEW_YEAR, task: "report", destination, ...more }),
    run: async ({ id }) => ended((await api.post(`/subscriptions/${id}/run-now`)).id),
    rerun: async ({ id }, body) => ended((await api.post(`/deliveries/${id}/rerun`, body)).id),
    async stop(): Promise<void> {
      await Promise.all([server.stop(), hooks.stop(), mail.stop()]);
      await engine.stop();
    },
  };
}
