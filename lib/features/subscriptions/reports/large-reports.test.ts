import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { startLocalConsole } from "../../../test-support/local-console";
import { startMailReceiver, startWebhookReceiver } from "../../../test-support/receivers";
import { NEW_YEAR, SECRET } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { getDelivery, getReport } from "../deliveries/list-deliveries";
import { rerunDelivery } from "../deliveries/rerun-deliveries";
import { runNow } from "../scheduling/run-by-hand";
import { PIECE_BYTES } from "./report";

const MIB = 2 ** 20;
const config = (smtpUrl) => `
import { createReadStream, readFileSync } from "node:fs";
const file = (body, contentType = "text/plain") => ({ filename: "r.txt", contentType, body });
async function* spaces(mib, fault) {
  while (mib-- > 0) yield Buffer.alloc(${MIB}, " ");
  if (fault) throw new Error(fault);
}
export default {
  workerMemoryMb: 300,
  pools: { default: { workers: 1, burst: 0 } },
  tasks: [
    { name: "whole", run: ({ path, type }) => file(readFileSync(path), type) },
    { name: "stream", run: ({ path }) => file(createReadStream(path)) },
    { name: "spaces", retries: 0, run: ({ mib, fault }) => file(spaces(mib, fault)) },
  ],
  deliveries: {
    smtp: { url: "${smtpUrl}", from: "reports@example.com" },
    webhook: { allowHosts: ["127.0.0.1"], timeout: "4m" },
    file: { root: "out" },
  },
};`;

let engine, hooks, mail, server;
beforeAll(async () => {
  [hooks, mail] = await Promise.all([startWebhookReceiver(), startMailReceiver()]);
  engine = await createEngine(config(mail.url));
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode()]);
});
afterAll(async () => {
  await Promise.all([server.stop(), hooks.stop(), mail.stop()]);
  await engine.stop();
});

const digest = (bytes) => createHash("sha256").update(Buffer.from(bytes)).digest("hex");
const webhook = (path, secret?) => ({ type: "webhook", url: hooks.url + path, secret });
const ended = (id) =>
  until(`delivery ${id} has ended`, () =>
    getDelivery(engine.sql, id).then((d) => d.state !== "pending" && d),
  );
const piecesOf = async ({ id }) =>
  (await engine.sql`select from signalbox.report_piece where delivery_id = ${id}`).length;

async function start(task, params, destination) {
  const name = randomBytes(6).toString("hex");
  const id = await engine.box.subscriptions.upsert({ name, cron: NEW_YEAR, task, params, destination });
  return (await runNow(engine.sql, id)).id;
}
const deliver = async (...given: Parameters<typeof start>) => ended(await start(...given));

function source(bytes, text = randomBytes(bytes).toString("base64").slice(0, bytes)) {
  const path = `source-${digest(text)}`;
  engine.project.write({ [path]: text });
  return { path, text };
}

test.each([
  ["whole", 0],
  ["whole", 16 * 1024 + 1],
  ["stream", 100_000],
  ["whole", PIECE_BYTES],
  ["stream", 2 * PIECE_BYTES],
  ["whole", MIB + 7],
])("a %s report of %i bytes reaches every destination, and the console, unchanged", async (task, bytes) => {
  const { path, text } = source(bytes);
  const to = `size-${bytes}@example.com`;
  const destinations = [webhook(`/${path}`, SECRET), { type: "email", to }, { type: "file", path }];
  const deliveries = await Promise.all(destinations.map((each) => deliver(task, { path }, each)));
  expect(deliveries).toMatchObject(Array(3).fill({ state: "delivered", report: { bytes } }));

  const [hook, ...repeats] = hooks.requests(`/${path}`);
  const signed = new Webhook(SECRET).sign(
    hook.headers["webhook-id"],
    new Date(hook.headers["webhook-timestamp"] * 1000),
    text,
  );
  expect([hook.headers["webhook-signature"], repeats]).toEqual([signed, []]);
  const copies = [
    hook.body,
    mail.mailTo(to)[0].attachments[0].content,
    readFileSync(engine.project.path(`out/${path}`)),
    await server.api.get(`/deliveries/${deliveries[0].id}/report`),
  ];
  expect(copies.map(digest)).toEqual(Array(4).fill(digest(text)));
});

test("the download of a large JSON report is redacted", async () => {
  const rows = Array.from({ length: 20_000 }, (_, n) => ({ n, password: "hidden" }));
  const { path } = source(0, JSON.stringify(rows));
  const { id } = await deliver("whole", { path, type: "application/json" }, webhook("/json"));
  const shown = JSON.stringify(await server.api.get(`/deliveries/${id}/report`));
  expect(digest(shown)).toBe(digest(JSON.stringify(rows).replaceAll("hidden", "[redacted]")));
});

test.each([
  [{ mib: 1, fault: "Broke off" }, "render-failed"],
  [{ mib: 26 }, "report-too-large"],
])("a stream of %j sends nothing and leaves no piece", async (params, cause) => {
  const delivery = await deliver("spaces", params, webhook("/broken"));
  expect(delivery).toMatchObject({ state: "failed", cause, report: null });
  expect([await piecesOf(delivery), hooks.requests("/broken")]).toEqual([0, []]);
});

test("a report that is rendered again takes the old one's pieces away, and a reader of that one fails", async () => {
  hooks.answers.set("/again", 404);
  const delivery = await deliver("spaces", { mib: 1 }, webhook("/again"));
  const { body } = await getReport(engine.sql, delivery.id);
  await rerunDelivery(engine.sql, delivery.id, { render: true });
  await ended(delivery.id);
  expect(await piecesOf(delivery)).toBe(MIB / PIECE_BYTES);
  await expect(buffer(body)).rejects.toThrow("deleted while it was being read");
});

test("a large report that an earlier release stored whole is sent", async () => {
  hooks.answers.set("/earlier", 404);
  const { id } = await deliver("spaces", { mib: 0 }, webhook("/earlier"));
  const bytes = randomBytes(MIB + 1);
  await engine.sql`update signalbox.report set body = ${bytes} where delivery_id = ${id}`;
  hooks.answers.delete("/earlier");
  await rerunDelivery(engine.sql, id);
  await ended(id);
  expect(hooks.accepted("/earlier").map(({ body }) => digest(body))).toEqual([digest(bytes)]);
});

test(
  "more reports than fit a worker wait on a slow receiver, hold up no other, and arrive once",
  { tags: "slow" },
  async () => {
    const [count, mib] = [24, 16];
    const held = [];
    const slow = createServer((request, response) => held.push({ request, response }));
    await once(slow.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void slow.close().closeAllConnections());
    const destination = { type: "webhook", url: `http://127.0.0.1:${slow.address().port}/` };
    const ids = [];
    while (ids.length < count) ids.push(await start("spaces", { mib }, destination));
    await until("all are being sent", () => held.length >= count);

    for (const other of [0, 2])
      expect(await deliver("spaces", { mib: other }, webhook("/other"))).toMatchObject({
        state: "delivered",
      });

    for (const { request, response } of held) {
      expect((await buffer(request)).length).toBe(mib * MIB);
      response.end();
    }
    for (const id of ids) {
      const { state, jobId } = await ended(id);
      const outcomes = (await engine.job(jobId)).attempts.map(({ outcome }) => outcome);
      expect([state, outcomes]).toEqual(["delivered", ["continued", "completed"]]);
    }
    expect(held).toHaveLength(count);
  },
);
