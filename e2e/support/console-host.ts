// The process behind `startHostedConsole`. It obeys one order at a time, and answers each with a console's address.
import { openPages } from "../../lib/server/pages/open-pages";
import { startLocalConsole, type LocalConsole } from "../../lib/test-support/local-console";

export type HostOrder = { start: string } | { stop: string };

// Next can be started only once in a process. Its pages read nothing from the database.
const pages = openPages("");
const running = new Map<string, LocalConsole>();

async function obey(order: HostOrder): Promise<string> {
  if ("stop" in order) {
    await running.get(order.stop)?.stop();
    running.delete(order.stop);
    return order.stop;
  }
  const started = await startLocalConsole(order.start, {}, (await pages).render);
  running.set(started.url, started);
  return started.url;
}

process.on("message", (order: HostOrder) => void obey(order).then((url) => process.send?.(url)));
process.on("disconnect", () => process.exit());
