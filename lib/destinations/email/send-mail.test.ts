import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { isPermanentError } from "../../model/errors";
import { makeCertificate } from "../../test-support/certificate";
import { startHttpProxy } from "../../test-support/http-proxy";
import { startMailReceiver } from "../../test-support/receivers";
import { isLoopback } from "../allowed-address";
import { destinationSchema } from "../model";
import { parseMailboxes } from "./model/mailboxes";
import { createMailer, refusalError } from "./send-mail";

let server, mailer;
const mailerFor = (url) =>
  createMailer({ url, from: "Reports <reports@example.com>", connections: 2, timeout: 30_000 });
beforeAll(async () => {
  server = await startMailReceiver();
  mailer = mailerFor(server.url);
});
afterEach(() => server.refusals.clear());
afterAll(() => {
  mailer.close();
  return server.stop();
});

const mail = (to, more = {}) => ({
  id: "id-1",
  to: parseMailboxes(to),
  subject: "Sales",
  text: "Attached",
  ...more,
});
const faultOf = (sending) =>
  sending.then(
    () => expect.unreachable("it was sent"),
    (error) => error,
  );

test("a mail arrives with its attachment byte for byte", async () => {
  const attachment = {
    filename: "für märz.csv",
    contentType: "text/csv",
    body: Buffer.from("a,b\n1,2\r\n.\n"),
  };
  await mailer.send(mail('"Sales, EU" <eu@example.com>; us@example.com', { attachment, subject: "März" }));
  const [got] = server.mailTo("eu@example.com");
  expect(got).toMatchObject({
    subject: "März",
    messageId: "<id-1@example.com>",
    recipients: ["eu@example.com", "us@example.com"],
  });
  expect(got.to[0]).toEqual({ name: "Sales, EU", address: "eu@example.com" });
  expect(got.attachments[0].filename).toBe("für märz.csv");
  expect(Buffer.from(got.attachments[0].content)).toEqual(attachment.body);
});

test("a line break in a subject or an address is refused, and would add no header if it got through", async () => {
  const extra = "\r\nBcc: other@example.com\r\nX-Extra: 1";
  for (const fields of [
    { to: `a@example.com${extra}` },
    { to: [`a@example.com${extra}`] },
    { to: "a@example.com", subject: extra },
  ]) {
    expect(destinationSchema.safeParse({ type: "email", ...fields }).error.issues[0].message).toContain(
      "line break",
    );
  }
  await mailer.send(
    mail("", { to: [{ name: `Desk${extra}`, address: "desk@example.com" }], subject: `Sales${extra}` }),
  );
  const [got] = server.mailTo("desk@example.com");
  expect(got.recipients).toEqual(["desk@example.com"]);
  expect(got.headers.filter(({ key }) => key === "bcc" || key === "x-extra")).toEqual([]);
});

test("each recipient's fate is told, however its address was written", async () => {
  server.refusals.set("Gone@example.com", 550).set("full@bücher.example", 452);
  const outcome = await mailer.send(mail("here@example.com, Gone@EXAMPLE.com, full@bücher.example"));
  expect(outcome.accepted).toEqual(["here@example.com"]);
  expect(outcome.refused).toMatchObject([
    { address: "Gone@EXAMPLE.com", code: 550 },
    { address: "full@bücher.example", code: 452 },
  ]);
  expect([refusalError(outcome).code, isPermanentError(refusalError(outcome))]).toEqual([
    "recipients-refused",
    false,
  ]);
});

test.each([
  [550, true],
  [451, false],
])("%i, to every recipient or to the message, is permanent: %s", async (code, permanent) => {
  server.refusals.set("one@example.com", code).set("DATA", code);
  const faults = [
    refusalError(await mailer.send(mail("one@example.com"))),
    await faultOf(mailer.send(mail("two@example.com"))),
  ];
  for (const fault of faults)
    expect([fault.code, isPermanentError(fault)]).toEqual([`smtp-${code}`, permanent]);
});

test("faults of the connection and the login never show the password", async () => {
  const closed = await startMailReceiver();
  await closed.stop();
  server.refusals.set("AUTH", 535);
  for (const [{ url }, code] of [
    [closed, "connection-refused"],
    [server, "smtp-535"],
  ]) {
    const other = mailerFor(url.replace("//", "//user:hidden-word@"));
    const fault = await faultOf(other.send(mail("a@example.com")));
    other.close();
    expect(fault.code).toBe(code);
    expect(fault.stack).not.toContain("hidden-word");
  }
});

test("a retry leaves out an address that was refused for good, and forgets one that is no longer wanted", async () => {
  server.refusals.set("left@example.com", 550).set("later@example.com", 451);
  const { refused } = await mailer.send(mail("left@example.com, later@example.com"));
  server.refusals.delete("later@example.com");
  expect(await mailer.send(mail("left@example.com, later@example.com", { refused }))).toMatchObject({
    accepted: ["later@example.com"],
    refused: [{ address: "left@example.com", code: 550 }],
  });
  expect(server.asked.filter((address) => address === "left@example.com")).toHaveLength(1);
  expect((await mailer.send(mail("mended@example.com", { refused }))).refused).toEqual([]);
});

/** Sends to a server under the name mail.test, which the proxy takes to loopback. */
async function sendAfar(receiver, login, options = "") {
  const proxy = await startHttpProxy();
  const { port } = new URL(receiver.url);
  const far = mailerFor(`smtp://${login}mail.test:${port}?proxy=${proxy.url}${options}`);
  onTestFinished(() => Promise.all([far.close(), proxy.stop(), receiver.stop()]));
  return far.send(mail("far@example.com"));
}

test.each(["", "&requireTLS=false", "&ignoreTLS=true", "&opportunisticTLS=true"])(
  "a password is not sent to another host that lacks STARTTLS (%j)",
  async (options) => {
    const plain = await startMailReceiver();
    const fault = await faultOf(sendAfar(plain, "user:hidden-word@", options));
    expect([fault.code, isPermanentError(fault)]).toEqual(["smtp-no-tls", true]);
    expect(fault.message).toContain("does not offer STARTTLS");
    expect([plain.logins, plain.asked]).toEqual([[], []]);
  },
);

test("a password goes under STARTTLS, and only to a server whose certificate is trusted", async () => {
  const certificate = makeCertificate();
  const [stranger, known] = await Promise.all([1, 2].map(() => startMailReceiver(certificate)));
  expect((await faultOf(sendAfar(stranger, "user:word@"))).message).toMatch(/certificate/);
  await sendAfar(known, "user:word@", `&ignoreTLS=true&tls.ca=${encodeURIComponent(certificate.cert)}`);
  expect([stranger.logins, known.logins]).toEqual([[], [{ password: "word", secure: true }]]);
});

test("no TLS is needed without a login, or on loopback", async () => {
  expect((await sendAfar(await startMailReceiver(), "")).accepted).toEqual(["far@example.com"]);
  const near = mailerFor(server.url.replace("//", "//user:near-word@"));
  await near.send(mail("near@example.com"));
  near.close();
  expect(server.logins).toContainEqual({ password: "near-word", secure: false });
});

// This only classifies: no connection is made.
test("loopback is told by the address, not by how the name starts", () => {
  const near = ["localhost", "127.0.0.1", "127.8.0.1", "[::1]", "::ffff:127.0.0.1"];
  const far = ["localhost.example.com", "127.0.0.1.example.com", "10.0.0.1", "mail", ""];
  expect([...near, ...far].filter(isLoopback)).toEqual(near);
});

test("a mail whose attachment breaks off does not arrive", async () => {
  async function* pieces() {
    for (let count = 0; count < 8; count++) yield Buffer.alloc(2 ** 16);
    throw new Error("The database has gone");
  }
  const body = { length: 2 ** 20, [Symbol.asyncIterator]: pieces };
  const attachment = { filename: "half.bin", contentType: "application/octet-stream", body };
  await faultOf(mailer.send(mail("half@example.com", { attachment })));
  await mailer.send(mail("half@example.com", { subject: "Whole" }));
  expect(server.mailTo("half@example.com").map(({ subject }) => subject)).toEqual(["Whole"]);
});
