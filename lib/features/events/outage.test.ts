import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../client/create-client";
import { setOverride } from "../../config/overrides";
import { createTestDatabase } from "../../test-support/database";
import { createEngine } from "../../test-support/engine";
import { startLocalConsole } from "../../test-support/local-console";
import { startTcpProxy } from "../../test-support/tcp-proxy";
import { until } from "../../test-support/until";
import { EVENTS_OVERRIDE } from "./event-settings";

// Each collector has room for 30 events, and its retries would be spent on its second try.
const ROOM = 30;
const CONFIG = `
import { existsSync, writeFileSync } from "node:fs";
export default {
  lease: "10m",
  pools: { default: { workers: 1, burst: 0 } },
  events: { eventBufferSize: 10, maxBuffers: 3, retryCount: 1, retryWait: "10ms", samplingInterval: "10ms", maxFlushInterval: "20ms" },
  tasks: [{ name: "trickle", async run(_, ctx) {
    for (let n = 0; n < ${ROOM}; n++) {
      while (!existsSync("track-" + n)) await ctx.sleep(5);
      ctx.track("node", { n });
      await ctx.sleep(30);
      writeFileSync("tracked-" + n, "");
    }
  } }],
};`;

test("a node, a console and a client each keep a trickle through an outage, up to all the room they have", async () => {
  const engine = await createEngine(CONFIG);
  const proxy = await startTcpProxy(engine.url);
  onTestFinished(() => engine.stop().then(proxy.close));
  await engine.startNode({ databaseUrl: proxy.url });
  const server = await startLocalConsole(proxy.url);
  const box = createClient({ databaseUrl: proxy.url });
  onTestFinished(async () => void (await Promise.all([server.stop(), box.close()])));
  const post = (n, query = "") =>
    server.api.request("POST", `/events${query}`, { events: [{ name: "console", data: { n } }] });

  await engine.job(await engine.box.enqueue("trickle"), "running");
  box.track("first");
  await box.flush();
  await until("all three are empty, and work by the config", async () => {
    const { items } = await server.api.get("/collectors");
    return items.filter((each) => each.eventBufferSize === 10 && each.buffered === 0).length === 3;
  });

  proxy.cut();
  box.track("client", { n: 0 });
  await expect(box.flush()).rejects.toThrow(/not taking events .*stay buffered/);
  expect((await post(0, "?wait=true")).status).toBe(504);
  // Refused whole, so its caller may send it again.
  expect((await post(1, "?wait=true")).status).toBe(503);
  for (let n = 0; n < ROOM; n++) {
    engine.project.write({ [`track-${n}`]: "" });
    await until("the handler has tracked", () => existsSync(engine.project.path(`tracked-${n}`)));
    if (n === 0) continue;
    box.track("client", { n });
    expect((await post(n)).status).toBe(202);
  }
  box.track("client", { n: ROOM });
  expect((await post(ROOM)).status).toBe(429);

  proxy.restore();
  const stored = () => engine.sql`
    select name, count(*)::int, count(distinct data ->> 'n')::int as once from signalbox.event
    where name in ('client', 'console', 'node') group by 1 order by 1`;
  await until(
    "all are stored",
    async () => (await stored()).filter(({ count }) => count >= ROOM).length === 3,
  );
  expect(await stored()).toEqual(
    ["client", "console", "node"].map((name) => ({ name, count: ROOM, once: ROOM })),
  );
  await expect(box.flush()).rejects.toThrow("1 event was dropped since the last flush (buffers-full)");
});

test("a read-only or full database is waited for, and one that refuses the flush is not", async () => {
  const { url, sql, drop } = await createTestDatabase();
  const box = createClient({ databaseUrl: url });
  onTestFinished(() => box.close().then(drop));
  for (const [setting, value] of Object.entries({ retryCount: 1, retryWait: 10 }))
    await setOverride(sql, { ...EVENTS_OVERRIDE, setting }, value, "test");
  box.track("first");
  await box.flush();
  await sql`
    create function fail() returns trigger language plpgsql as $$
    begin raise exception using errcode = tg_argv[0], message = tg_argv[0]; end $$`;

  async function trackDuring(fault, message) {
    await sql.unsafe(
      `create trigger fail before insert on signalbox.event_staging execute function fail(${fault})`,
    );
    box.track(fault);
    await expect(box.flush()).rejects.toThrow(message);
    await sql`drop trigger fail on signalbox.event_staging`;
    await until("the flush succeeds", () => box.flush().then(() => true));
    return (await sql`select from signalbox.event where name = ${fault}`).length;
  }
  for (const fault of ["read_only_sql_transaction", "disk_full", "lock_not_available"])
    expect(await trackDuring(fault, `not taking events (${fault})`)).toBe(1);
  expect(await trackDuring("insufficient_privilege", "1 event was dropped")).toBe(0);
});
