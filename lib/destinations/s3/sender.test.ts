import { afterAll, beforeAll, expect, test } from "vitest";
import { isPermanentError } from "../../model/errors";
import { outgoingReport } from "../../test-support/outgoing-report";
import { startWebhookReceiver } from "../../test-support/receivers";
import { destinationSchema } from "../model";
import { createSender } from "./sender";

// Answers that a healthy server cannot be made to give.
let server;
beforeAll(async () => void (server = await startWebhookReceiver()));
afterAll(() => server.stop());

function faultOf(path, more) {
  const keys = { accessKeyId: "id", secretAccessKey: "secret" };
  const s3 = { endpoint: server.url, region: "eu-west-1", ...keys, buckets: ["reports"], timeout: 30_000 };
  return createSender({ s3 })
    .send({ bucket: "reports", path }, outgoingReport(more), {})
    .catch((error) => error);
}

test.each([
  [503, "SlowDown", "s3-slow-down", false],
  [400, "RequestTimeout", "s3-request-timeout", false],
  [403, "RequestTimeTooSkewed", "s3-request-time-too-skewed", false],
  [409, "ConditionalRequestConflict", "s3-conflict", false],
  [404, "NoSuchBucket", "s3-no-such-bucket", true],
  [301, "PermanentRedirect", "s3-permanent-redirect", true],
])("%i %s has the cause %s, and is permanent: %s", async (status, code, cause, permanent) => {
  const xml = `<Error><Code>${code}</Code><Message>No</Message><AWSAccessKeyId>unseen</AWSAccessKeyId></Error>`;
  server.answers.set(`/reports/${code}`, (response) =>
    response.writeHead(response.req.method === "HEAD" ? 404 : status).end(xml),
  );
  const fault = await faultOf(code);
  expect([fault.code, isPermanentError(fault)]).toEqual([cause, permanent]);
  expect(fault.message).not.toContain("unseen");
});

test("a path that a server would read as another is refused, and so is a key that grows too long", async () => {
  const passes = (path) => destinationSchema.safeParse({ type: "s3", bucket: "reports", path }).success;
  const fine = ["a/", "a..b/.c", "..."];
  expect([...fine, "/a", "a//b", "../other/a", "a/./b", "a/..", ".", "a\\b"].filter(passes)).toEqual(fine);
  expect((await faultOf("{x}/".repeat(6), { row: { x: "é".repeat(100) } })).code).toBe("bad-path");
});
