import { afterAll, beforeAll, expect, test } from "vitest";
import { isPermanentError } from "../../model/errors";
import { outgoingReport } from "../../test-support/outgoing-report";
import { startMailReceiver } from "../../test-support/receivers";
import { destinationSchema } from "../model";
import { createSender } from "./sender";

let server, sender;
beforeAll(async () => {
  server = await startMailReceiver();
  sender = createSender({
    smtp: { url: server.url, from: "reports@example.com", connections: 2, timeout: 30_000 },
  });
});
afterAll(() => server.stop());

const send = (fields, more) =>
  sender.send(destinationSchema.parse({ type: "email", ...fields }), outgoingReport(more), {});

test("a mail with none of the newer fields has the name as its subject, the usual text and no other header", async () => {
  await send({ to: "plain@example.com" });
  const [got] = server.mailTo("plain@example.com");
  expect(got.subject).toBe("Sales");
  expect(got.text.trim()).toBe("Sales, due 2030-01-31 08:30:00 (UTC), is attached as sales.csv.");
  expect([got.cc, got.replyTo, got.html]).toEqual([undefined, undefined, undefined]);
});

test("cc, bcc, replyTo, subject and body take a row's columns, and bcc is in no header", async () => {
  const row = { name: "Zoë", boss: "Al <al@example.com>", none: null, "desk name": "eu" };
  await send(
    {
      to: "zoe@example.com",
      cc: "{boss}, {none}; Jo <jo@example.com>",
      bcc: ["unseen@example.com"],
      replyTo: "{name} desk <{desk name}@example.com>",
      subject: "{name}, {date}",
      body: "Dear {name},\n{none}{other} {constructor}",
    },
    { row },
  );
  const [got] = server.mailTo("unseen@example.com");
  expect(got.recipients).toEqual([
    "zoe@example.com",
    "al@example.com",
    "jo@example.com",
    "unseen@example.com",
  ]);
  expect(got.cc.map(({ name }) => name)).toEqual(["Al", "Jo"]);
  expect(got.replyTo).toEqual([{ name: "Zoë desk", address: "eu@example.com" }]);
  expect([got.subject, got.text.trim()]).toEqual(["Zoë, 2030-01-31", "Dear Zoë,\n{other} {constructor}"]);
  expect(JSON.stringify(got.headers)).not.toContain("unseen");
});

test.each([
  ["{x}", "a@example.com, b@example.com"],
  ["{x}", "a@example.com\r\nBcc: b@example.com"],
  ["{x}@example.com", "a@example.org, b"],
  ["{missing}", ""],
])("the cc %s with the value %j fails the mail, and nobody is sent to", async (cc, x) => {
  const fault = await send({ to: "nobody@example.com", cc }, { row: { x } }).catch((error) => error);
  expect([fault.code, isPermanentError(fault)]).toEqual(["bad-recipient", true]);
  expect(server.asked).not.toContain("nobody@example.com");
});

test("a value adds no header, recipient or markup, and a table follows the body in both forms", async () => {
  const x = '<b>"A", c@example.com\r\nX-Extra: {date}';
  const table =
    '<table><tr><th>a</th><th>b</th></tr>\n<tr><td></td><td align="right">1 &lt; 2</td></tr></table>';
  const body = Buffer.from(`<html><head><title>Sales</title></head><body>${table}</body></html>\n`);
  await send(
    { to: "table@example.com", cc: "{x} <named@example.com>", subject: "{x}", body: "For {x}" },
    { row: { x }, inline: true, body },
  );
  const [got] = server.mailTo("table@example.com");
  expect(got.recipients).toEqual(["table@example.com", "named@example.com"]);
  expect([got.cc.length, got.attachments, got.headers.filter(({ key }) => key === "x-extra")]).toEqual([
    1,
    [],
    [],
  ]);
  expect(got.html).toContain(`For &lt;b&gt;&quot;A&quot;, c@example.com<br>\nX-Extra: {date}</p>\n${table}`);
  expect(got.text).toContain("{date}\n\na | b\n | 1 < 2\n");
});

test("a refused cc or bcc is on record, and the next try goes to it alone", async () => {
  server.refusals.set("c2@example.com", 451).set("b2@example.com", 451);
  const fields = { to: "t2@example.com", cc: "c2@example.com, T2@example.com", bcc: "b2@example.com" };
  const { accepted, refused } = await send(fields);
  expect([accepted.length, refused.map(({ address }) => address)]).toEqual([
    1,
    ["c2@example.com", "b2@example.com"],
  ]);
  server.refusals.clear();
  await send(fields, { accepted, refused });
  expect(server.mailTo("b2@example.com")).toMatchObject([
    { recipients: ["c2@example.com", "b2@example.com"] },
  ]);
});

test("under a limit, the server is asked for nobody outside it, from a row or not", async () => {
  const { accepted, refused, error } = await send(
    { to: "in@example.com, out1@example.org", cc: "{boss}", bcc: "out3%example.org@example.com" },
    { row: { boss: "out2@example.org" }, limit: { domains: ["example.com"], webhooks: true } },
  );
  expect([accepted, refused.length]).toEqual([["in@example.com"], 3]);
  expect([error.code, isPermanentError(error)]).toEqual(["recipient-not-allowed", true]);
  expect(server.asked.filter((address) => address.startsWith("out"))).toEqual([]);
});
