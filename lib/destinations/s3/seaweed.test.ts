import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isPermanentError } from "../../model/errors";
import { outgoingReport } from "../../test-support/outgoing-report";
import { startReportDesk } from "../../test-support/report-desk";
import { startSeaweed } from "../../test-support/seaweed";
import { createSender } from "./sender";

describe("with a real server", { tags: ["slow"] }, () => {
  let seaweed, desk;
  beforeAll(async () => {
    seaweed = await startSeaweed();
    desk = await startReportDesk({ s3: seaweed.settings }, { schedules: [] });
  });
  afterAll(() => Promise.all([seaweed?.stop(), desk?.stop()]));

  const put = (path, more, settings = {}) =>
    createSender({ s3: { ...seaweed.settings, ...settings } })
      .send({ bucket: "reports", path }, outgoingReport(more), { sql: desk.engine.sql })
      .then(
        () => "written",
        (error) => (isPermanentError(error) ? error.code : `${error.code}, retried`),
      );
  const get = (key) => seaweed.fetch(`/reports/${key.split("/").map(encodeURIComponent).join("/")}`);
  const read = async (key) => (await get(key)).text();
  const onDay = (day) => ({ dueAt: new Date(Date.UTC(2030, 0, day)), body: Buffer.from(`day ${day}`) });

  test("a subscription's report arrives from a node, and a bucket that the config lacks is refused", async () => {
    const csv = randomBytes(300_000).toString("hex");
    const destination = { type: "s3", bucket: "reports", path: "{name}/" };
    const delivery = await desk.run(await desk.subscribe("Sales, EU", destination, { params: { csv } }));
    expect(delivery).toMatchObject({ state: "delivered", sentTo: "s3://reports/Sales, EU/sales.csv" });
    const got = await get("Sales, EU/sales.csv");
    expect([got.headers.get("content-type"), await got.text()]).toEqual(["text/csv", csv]);
    await expect(desk.subscribe("Other", { ...destination, bucket: "backups" })).rejects.toThrow(
      /destination.bucket: the bucket .*backups.* is not in deliveries.s3.buckets/,
    );
    expect(await put("a.csv", {}, { buckets: ["other"] })).toBe("bucket-not-allowed");
  });

  test.each([
    "a b+c",
    "100%",
    "%2e%2e/%2F",
    "what?x=1&y#z",
    "März/报告 😀",
    "it's (a) *!~",
    'a;b,c:d=@$[]^`|<>"',
  ])("the key %s is kept as it is", async (key) => {
    expect(await put(`odd/${key}.csv`, { body: Buffer.from(key) })).toBe("written");
    expect(await read(`odd/${key}.csv`)).toBe(key);
  });

  test("an empty report arrives, and one that breaks off leaves the object as it was", async () => {
    expect(await put("half", { body: Buffer.alloc(0) })).toBe("written");
    let reads = 0;
    async function* pieces() {
      yield Buffer.alloc(2 ** 18);
      if (++reads > 1) throw new Error("The database has gone");
      yield Buffer.alloc(2 ** 18);
    }
    expect(await put("half", { body: { length: 2 ** 19, [Symbol.asyncIterator]: pieces } })).toMatch(
      /retried/,
    );
    expect(await read("half")).toBe("");
  });

  test("an older report never replaces a newer one, even one that is written while it is on its way", async () => {
    expect([await put("latest", onDay(2)), await put("latest", onDay(1))]).toEqual(["written", "superseded"]);
    for (const key of ["latest", "new"]) {
      async function* overtaken() {
        await put(key, onDay(4));
        yield Buffer.from("day 3");
      }
      const body = { length: 5, [Symbol.asyncIterator]: overtaken };
      expect([await put(key, { ...onDay(3), body }), await read(key)]).toEqual(["superseded", "day 4"]);
    }
  });

  test("a row does not replace another row's object, nor an analyst someone else's", async () => {
    await seaweed.fetch("/reports/found", { method: "PUT", body: "kept" });
    expect([
      await put("{x}", { id: "1", row: { x: "A/B" } }),
      await put("{x}", { id: "2", row: { x: "A:B" } }),
      await put("found", { ofAnalyst: true }),
      await put("own", { ofAnalyst: true }),
      await put("own", { ofAnalyst: true }),
    ]).toEqual(["written", "path-clash", "path-taken", "written", "written"]);
  });

  test("wrong keys fail at once with the server's cause, and keys that cannot read only add objects", async () => {
    const large = { body: Buffer.alloc(8 * 2 ** 20) };
    expect([
      await put("wrong", {}, { secretAccessKey: "another" }),
      await put("wrong", large, { secretAccessKey: "another" }),
      await put("wrong", {}, { accessKeyId: "nobody" }),
      await put("once", {}, { accessKeyId: "writer" }),
      await put("once", {}, { accessKeyId: "writer" }),
    ]).toEqual([
      "s3-signature-does-not-match",
      "s3-signature-does-not-match",
      "s3-invalid-access-key-id",
      "written",
      "s3-access-denied",
    ]);
  });
});
