// On default settings: how soon a browser shows a change.
import { chromium } from "@playwright/test";
import { CHROMIUM_FLAGS, findChromium } from "../e2e/support/chromium";
import { signIn } from "../e2e/support/deployment";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { repeat, spread, timed } from "./support/measure";

const CONFIG = `export default { tasks: [
  { name: "noop", run() {} },
  { name: "wait", run: async () => void (await new Promise((resolve) => setTimeout(resolve, 3_600_000))) },
] };`;

async function fresh<T>(measure: (engine: Engine) => Promise<T>): Promise<T> {
  const engine = await createEngine(CONFIG);
  const node = await engine.startNode({ name: "bench" });
  try {
    return await measure(engine);
  } finally {
    await node.kill();
    await engine.stop();
  }
}

/** From a commit by another process until a page that is open shows it. */
async function visible(engine: Engine): Promise<Record<string, string>> {
  const server = await spawnConsole({ databaseUrl: engine.url });
  const browser = await chromium.launch({ executablePath: findChromium(), args: CHROMIUM_FLAGS });
  const page = await browser.newPage();
  await signIn(page, server);
  const shows = (id: string): Promise<unknown> =>
    page.waitForFunction((href) => document.querySelector(`a[href$="${href}"]`), `/jobs/${id}`);
  async function onView(path: string, enqueue: () => Promise<string>): Promise<string> {
    await page.goto(server.url + path);
    await shows(await enqueue());
    return spread(await repeat(7, () => timed(async () => shows(await enqueue()))));
  }
  try {
    const { box } = engine;
    return {
      "Enqueue to shown in Triggers, ms": await onView("/triggers", () => box.enqueue("unknown")),
      "Enqueue to shown in History, ms": await onView("/history", () => box.enqueue("noop")),
      "Enqueue to shown in Transactions, ms": await onView("/transactions", () => box.enqueue("wait")),
    };
  } finally {
    await Promise.all([browser.close(), server.stop()]);
  }
}

console.table(await fresh(visible));
