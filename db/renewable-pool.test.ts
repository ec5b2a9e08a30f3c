import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase } from "../lib/test-support/database";
import { startTcpProxy } from "../lib/test-support/tcp-proxy";
import { connect, transaction } from "./connection";
import { isUnreachable } from "./faults";
import { renewablePool, renewOnSilence } from "./renewable-pool";

let database, proxy, pool, probe;
beforeAll(async () => {
  database = await createTestDatabase({ empty: true });
  proxy = await startTcpProxy(database.url);
  pool = renewablePool(() => connect(proxy.url, { name: "pool", max: 1 }));
  probe = connect(proxy.url, { name: "probe", max: 1, queryTimeoutMs: 1000, onClose: renewOnSilence(pool) });
});
afterAll(async () => {
  await Promise.all([pool.end({ timeout: 0 }), probe.end({ timeout: 0 }), proxy.close()]);
  await database.drop();
});

const backend = async () => (await transaction(pool, (tx) => tx`select pg_backend_pid() as pid`))[0].pid;

test("a slow probe leaves the pool alone, and a silent one frees the query that hangs on it", async () => {
  const before = await backend();
  await expect(probe`select pg_sleep(60)`).rejects.toMatchObject({ code: "QUERY_TIMEOUT" });
  expect(await backend()).toBe(before);

  proxy.silence();
  const hanging = pool`select`.catch((error) => error);
  proxy.restore();
  // Of queries that share the probe, only one may be told of its silence.
  await Promise.allSettled([probe`select 1`, probe`select 2`]);
  expect(isUnreachable(await hanging)).toBe(true);
  expect(await backend()).not.toBe(before);
});
