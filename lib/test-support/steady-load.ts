import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client/types";
import type { Service } from "../runtime/service";
import type { ApiClient } from "./api-client";
import { createEngine, type Engine } from "./engine";
import { findingsApi, type FindingsApi } from "./findings-api";
import { startLocalConsole } from "./local-console";

export interface Desk {
  engine: Engine;
  api: ApiClient;
  findings: FindingsApi;
  /** Stops it before the rest, when the test ends. */
  own<Each extends Service>(service: Each): Each;
}

/** A project and a console, for one of several tests that run at once. */
export async function startDesk(
  config: string,
  onFinished: (work: () => Promise<void>) => void,
): Promise<Desk> {
  const engine = await createEngine(config);
  const console = await startLocalConsole(engine.url);
  const services: Service[] = [console];
  onFinished(async () => {
    for (const service of services.reverse()) await service.stop();
    await engine.stop();
  });
  return {
    engine,
    api: console.api,
    findings: findingsApi(console.api),
    own: (service) => (services.push(service), service),
  };
}

export interface Host extends Service {
  url: string;
  name: string;
  delayMs: number;
}

export async function startHost(delayMs: number): Promise<Host> {
  const server = createServer(
    (_request, response) => void setTimeout(() => response.end("ok"), host.delayMs),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const name = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = (): Promise<void> =>
    new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
  const host: Host = { name, url: `http://${name}`, delayMs, stop };
  return host;
}

/** Enqueues one job of each task, so many times a second. */
export function startLoad(box: Client, tasks: readonly string[], perSecond: number): Service {
  let isOn = true;
  const from = performance.now();
  const running = (async (): Promise<void> => {
    for (let round = 1; isOn; round++) {
      await box.enqueueMany(tasks.map((task) => ({ task })));
      await sleep(Math.max(0, from + (1000 * round) / perSecond - performance.now()));
    }
  })();
  return { stop: () => ((isOn = false), running) };
}
