import dns from "node:dns/promises";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { syncBuiltinESMExports } from "node:module";
import { createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { isPermanentError } from "../../model/errors";
import { startWebhookReceiver } from "../../test-support/receivers";
import { isAllowedAddress } from "../allowed-address";
import { keepConnections } from "./open-request";
import { sendWebhook } from "./send-webhook";

let receiver;
beforeAll(async () => {
  receiver = await startWebhookReceiver();
});
afterAll(() => receiver.stop());

const send = (path, webhook = {}, settings = {}, signal = undefined) =>
  sendWebhook(
    {
      url: receiver.url + path,
      id: "msg_1",
      secret: null,
      contentType: "application/json",
      body: Buffer.from('{"sum":"€5"}'),
      ...webhook,
    },
    { allowHosts: ["127.0.0.1"], timeout: 30_000, ...settings },
    signal,
  );
const faultOf = (sending) =>
  sending.then(
    () => expect.unreachable("it was sent"),
    (error) => error,
  );

const KEY = Buffer.from("a key that only tests use").toString("base64");

test.each([
  [`whsec_${KEY}`, undefined],
  [KEY, undefined],
  ["plain words, no base64", { format: "raw" }],
])("the Standard Webhooks library verifies a signature made with %j", async (secret, options) => {
  await send("/signed", { secret });
  const { body, headers } = receiver.requests("/signed").at(-1);
  expect(new Webhook(secret, options).verify(body, headers)).toEqual({ sum: "€5" });
  expect(() => new Webhook("whsec_b3RoZXI=").verify(body, headers)).toThrow();
});

test.each([
  [400, true],
  [404, true],
  [410, true],
  [408, false],
  [429, false],
  [500, false],
  [503, false],
])("%i is permanent: %s", async (status, permanent) => {
  receiver.answers.set("/status", status);
  const fault = await faultOf(send("/status"));
  expect(fault).toMatchObject({ code: `http-${status}`, message: expect.stringContaining("Not today") });
  expect(isPermanentError(fault)).toBe(permanent);
});

test("Retry-After is read as seconds or a date, and capped", async () => {
  const waitFor = async (value) => {
    receiver.answers.set("/busy", (response) => response.writeHead(503, { "retry-after": value }).end());
    return (await faultOf(send("/busy"))).delayMs;
  };
  expect(await waitFor("120")).toBe(120_000);
  expect(await waitFor(new Date(Date.now() + 3_600_000).toUTCString())).toBeCloseTo(3_600_000, -5);
  expect(await waitFor("99999999999")).toBe(86_400_000);
  expect(await waitFor("soon")).toBeUndefined();
});

test("a redirect is not followed or retried, and its error keeps the path to itself", async () => {
  receiver.answers.set("/moved", (response) =>
    response.writeHead(307, { location: `${receiver.url}/there` }).end(),
  );
  const fault = await faultOf(send("/moved"));
  expect([fault.code, isPermanentError(fault)]).toEqual(["redirect", true]);
  expect(fault.message).toContain(`307 Temporary Redirect, to ${receiver.url}/…`);
  expect(receiver.requests("/there")).toEqual([]);
});

test.each([
  ["stalls in its body", (socket) => socket.write("content-length: 9\r\n\r\nhalf")],
  ["breaks off in its body", (socket) => socket.end("content-length: 9\r\n\r\nhalf")],
  ["has a bad chunk", (socket) => socket.write("transfer-encoding: chunked\r\n\r\nnonsense\r\n")],
  ["breaks off in its headers", (socket) => socket.end("content-ty")],
  ["has headers that are too large", (socket) => socket.write(`x: ${"x".repeat(100_000)}\r\n\r\n`)],
])("a 200 or 302 that %s is final", async (_, rest) => {
  const answer = (status) =>
    receiver.answers.set("/broken", ({ socket }) => {
      socket.write(`HTTP/1.1 ${status} Said\r\n`);
      rest(socket);
    });
  answer(200);
  await expect(send("/broken")).resolves.toBeUndefined();
  answer(302);
  const fault = await faultOf(send("/broken"));
  expect([fault.code, isPermanentError(fault)]).toEqual(["redirect", true]);
});

test("a receiver that answers before it reads gets the whole report", async () => {
  const body = Buffer.alloc(20 * 2 ** 20, "x");
  const server = createServer();
  onTestFinished(() => void server.close());
  const received = once(server, "connection").then(async ([socket]) => {
    socket.write("HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\n\r\n");
    return buffer(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  await send("", { url: `http://127.0.0.1:${server.address().port}`, body });
  expect((await received).subarray(-body.length).equals(body)).toBe(true);
});

test("a receiver that never answers times out, and an abort ends the wait at once", async () => {
  receiver.answers.set("/silent", () => {});
  expect(await faultOf(send("/silent", {}, { timeout: 100 }))).toMatchObject({ code: "timeout" });
  expect(await faultOf(send("/silent", {}, {}, AbortSignal.timeout(50)))).toMatchObject({
    name: "AbortError",
  });
});

test("only the start of a reply is read, and it is cleaned", async () => {
  const endless = (status) => (response) =>
    response.writeHead(status).write("bad\0\r\nbytes ".repeat(10_000));
  receiver.answers.set("/endless", endless(500));
  const { message } = await faultOf(send("/endless"));
  expect(message).toMatch(/^The receiver answered 500 Internal Server Error: bad bytes bad[a-z ]{0,500}$/);
  receiver.answers.set("/endless", endless(200));
  await expect(send("/endless")).resolves.toBeUndefined();
});

test("an answer that switches protocols is a fault, and no wait without end", async () => {
  receiver.answers.set("/upgrade", ({ socket }) =>
    socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"),
  );
  expect((await faultOf(send("/upgrade"))).code).toMatch(/^(connection-lost|http-101)$/);
}, 15_000);

test("a closed port and a dropped connection are passing faults", async () => {
  const closed = await startWebhookReceiver();
  await closed.stop();
  const refused = await faultOf(send("", { url: closed.url }));
  expect([refused.code, isPermanentError(refused)]).toEqual(["connection-refused", false]);
  receiver.answers.set("/drop", (response) => response.destroy());
  expect(await faultOf(send("/drop"))).toMatchObject({ code: "connection-lost" });
});

test.each(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])(
  "the loopback receiver is not reached as %s unless it is listed",
  async (host) => {
    const url = `${receiver.url.replace("127.0.0.1", host)}/guarded`;
    const fault = await faultOf(send("", { url }, { allowHosts: ["reports.internal"] }));
    expect([fault.code, isPermanentError(fault)]).toEqual(["host-not-allowed", true]);
    expect(receiver.requests("/guarded")).toEqual([]);
  },
);

test("a name is reached through the address that is listed", async () => {
  await send("", { url: `${receiver.url.replace("127.0.0.1", "localhost")}/named` });
  expect(receiver.accepted("/named")).toHaveLength(1);
});

// These only classify: no connection is made.
test("sends to one name share a look-up while it is under way, and no longer", async () => {
  const lookup = vi.spyOn(dns, "lookup");
  syncBuiltinESMExports();
  onTestFinished(() => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  });
  const url = `${receiver.url.replace("127.0.0.1", "localhost")}/shared`;
  for (const round of [1, 2]) {
    await Promise.all(Array.from({ length: 10 }, () => send("", { url })));
    expect([lookup.mock.calls.length, receiver.accepted("/shared").length]).toEqual([round, 10 * round]);
  }
});

test("addresses that are not public need listing, by name, address or range", () => {
  const hidden = [
    "10.1.2.3",
    "172.31.0.1",
    "192.168.0.1",
    "169.254.1.1",
    "100.64.0.1",
    "0.0.0.0",
    "224.0.0.1",
    "255.255.255.255",
  ];
  const hidden6 = [
    "::1",
    "::",
    "fd00::1",
    "fe80::1",
    "::ffff:10.0.0.1",
    "::a00:1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
  ];
  expect([...hidden, ...hidden6].filter((address) => isAllowedAddress("host", address, []))).toEqual([]);
  expect(
    ["172.32.0.1", "11.0.0.1", "2a00::1"].map((address) => isAllowedAddress("host", address, [])),
  ).toEqual([true, true, true]);

  const listed = ["Reports.Internal", "10.8.0.0/16", "[fd00::7]"];
  expect(isAllowedAddress("reports.internal", "192.168.0.1", listed)).toBe(true);
  expect(isAllowedAddress("host", "::ffff:10.8.1.1", listed)).toBe(true);
  expect(isAllowedAddress("host", "fd00:0::7", listed)).toBe(true);
  expect(isAllowedAddress("host", "10.9.0.1", listed)).toBe(false);
});

const streamed = (length, pieces) => ({ length, [Symbol.asyncIterator]: pieces });

async function serve(listener) {
  const server = createHttpServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test("a streamed body is signed, and the time that it takes to read is not the receiver's", async () => {
  const body = streamed(7, async function* () {
    yield Buffer.from('{"a"');
    await sleep(700);
    yield Buffer.from(":1}");
  });
  await send("/streamed", { body, secret: KEY }, { timeout: 600 });
  const [hook] = receiver.accepted("/streamed");
  expect(new Webhook(KEY).verify(hook.body, hook.headers)).toEqual({ a: 1 });
});

test("a receiver that stops reading times out, and no more of the body is read", async () => {
  const piece = Buffer.alloc(2 ** 20);
  const read = { pieces: 0, closed: false };
  const body = streamed(1000 * piece.length, async function* () {
    try {
      while (++read.pieces <= 1000) yield piece;
    } finally {
      read.closed = true;
    }
  });
  const fault = await faultOf(send("", { url: await serve(() => {}), body }, { timeout: 300 }));
  expect(fault.code).toBe("timeout");
  await vi.waitFor(() => expect(read.closed).toBe(true));
  expect(read.pieces).toBeLessThan(100);
});

test("a body that breaks off is no delivery, even if the receiver has answered 200", async () => {
  let answered;
  const answer = new Promise((resolve) => (answered = resolve));
  const url = await serve((_, response) => response.write("taken", answered));
  const body = streamed(8, async function* () {
    yield Buffer.from("half");
    await answer;
    await sleep(50);
    throw new Error("The database has gone");
  });
  expect((await faultOf(send("", { url, body }))).message).toContain("The database has gone");
});

test("a kept connection serves the next message, and one that the receiver has dropped costs no try", async () => {
  const ports = [];
  const url = await serve((request, response) => {
    if (ports.push(request.socket.remotePort) === 3) request.socket.destroy();
    else request.resume().on("end", () => response.end("ok"));
  });
  const kept = keepConnections();
  for (let count = 0; count < 3; count++) {
    await send("", { url }, { kept });
    await new Promise(setImmediate);
  }
  expect(ports.map((port) => port === ports[0])).toEqual([true, true, true, false]);
});
