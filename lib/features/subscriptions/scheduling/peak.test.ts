import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { until } from "../../../test-support/until";

const COUNT = 60;
const CONFIG = `export default {
  tasks: [{ name: "report", run: ({ n }, ctx) => ({ n, ...ctx.delivery }) }],
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
};`;

test(
  "a node starts its sender before a peak, and each report of the peak arrives once, as its own",
  { tags: "slow" },
  async () => {
    const [engine, hooks] = await Promise.all([createEngine(CONFIG), startWebhookReceiver()]);
    onTestFinished(async () => void (await Promise.all([engine.stop(), hooks.stop()])));
    const { sql, box } = engine;
    await engine.startNode({ name: "one" });
    for (let n = 0; n < COUNT; n++) {
      const destination = { type: "webhook", url: `${hooks.url}/in` } as const;
      await box.subscriptions.upsert({
        name: `r${n}`,
        cron: "0 0 1 1 *",
        task: "report",
        params: { n },
        destination,
      });
    }
    const senderIs = async (): Promise<string> =>
      (await engine.status("one")).workers.find(({ pool }) => pool === "deliveries")?.state ?? "cold";
    expect(await senderIs()).toBe("cold");

    // The peak keeps receding, so only the look ahead can have started it.
    await until("the sender has started", async () => {
      await sql`update signalbox.subscription set next_due_at = date_trunc('second', now()) + interval '3 s'`;
      return (await senderIs()) !== "cold";
    });
    expect(await sql`select from signalbox.delivery`).toHaveLength(0);

    await sql`update signalbox.subscription set next_due_at = date_trunc('second', now())`;
    const delivered = await until("all are delivered", async () => {
      const rows =
        await sql`select id, name, due_at from signalbox.delivery where state = 'delivered' and sent_at is not null`;
      return rows.length === COUNT && rows;
    });
    const got = hooks
      .requests("/in")
      .map(({ body, headers }) => [headers["signalbox-delivery"], body.toString()]);
    const wanted = delivered.map(({ id, name, due_at: dueAt }) => [
      id,
      JSON.stringify({ n: Number(name.slice(1)), id, dueAt, scheduledFor: dueAt, timezone: "UTC" }),
    ]);
    expect(got.sort()).toEqual(wanted.sort());
  },
);
