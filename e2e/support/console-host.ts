// The process behind `startHostedConsole`. It obeys one order at a time, and answers each with a console's address.
import { runConsole } from "../../lib/cli/serve/run-console";
import type { Service } from "../../lib/runtime/service";

export type HostOrder = { start: string } | { stop: string };

const running = new Map<string, Service[]>();

async function obey(order: HostOrder): Promise<string> {
  if ("stop" in order) {
    for (const service of running.get(order.stop) ?? []) await service.stop();
    running.delete(order.stop);
    return order.stop;
  }
  const services: Service[] = [];
  const url = await runConsole(
    { host: "127.0.0.1", port: 0 },
    { databaseUrl: order.start },
    {
      signal: new AbortController().signal,
      async own(starting) {
        services.unshift(await starting);
        return starting;
      },
      fail: (error) => console.error(error),
    },
  );
  running.set(url, services);
  return url;
}

process.on("message", (order: HostOrder) => void obey(order).then((url) => process.send?.(url)));
process.on("disconnect", () => process.exit());
