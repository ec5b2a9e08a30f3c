// The process behind `startHostedConsole`. It obeys one order at a time, and answers each with a console's address.
import { serveConsole, type RunningConsole } from "../../lib/cli/serve-console";

export type HostOrder = { start: string } | { stop: string };

const running = new Map<string, RunningConsole>();

async function obey(order: HostOrder): Promise<string> {
  if ("stop" in order) {
    await running.get(order.stop)?.stop();
    running.delete(order.stop);
    return order.stop;
  }
  const started = await serveConsole({ databaseUrl: order.start, host: "127.0.0.1", port: 0 });
  running.set(started.url, started);
  return started.url;
}

process.on("message", (order: HostOrder) => void obey(order).then((url) => process.send?.(url)));
process.on("disconnect", () => process.exit());
