import dns from "node:dns/promises";
import { syncBuiltinESMExports } from "node:module";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { isPermanentError } from "../../model/errors";
import { makeCertificate } from "../../test-support/certificate";
import { startHttpProxy } from "../../test-support/http-proxy";
import { startWebhookReceiver } from "../../test-support/receivers";
import { chooseProxy } from "./choose-proxy";
import { sendWebhook } from "./send-webhook";

let proxy, hooks, port;
beforeEach(async () => {
  [proxy, hooks] = await Promise.all([startHttpProxy(), startWebhookReceiver()]);
  port = new URL(hooks.url).port;
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, proxy.url);
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
});
afterEach(() => {
  vi.unstubAllEnvs();
  return Promise.all([proxy.stop(), hooks.stop()]);
});

const send = (url, allowHosts) =>
  sendWebhook(
    { url, id: "msg_1", secret: null, contentType: "text/plain", body: Buffer.from("report") },
    { allowHosts, timeout: 30_000 },
  );
const faultOf = (sending) =>
  sending.then(
    () => expect.unreachable("it was sent"),
    (error) => error,
  );

test("a listed name is left to the proxy, which gets its login", async () => {
  vi.stubEnv("http_proxy", proxy.url.replace("//", "//ann:p%40ss@"));
  await send(`http://hooks.test:${port}/in?a=1`, ["hooks.test"]);
  expect([proxy.asked, proxy.logins]).toEqual([[`POST http://hooks.test:${port}/in?a=1`], ["ann:p@ss"]]);
  expect(String(hooks.accepted("/in?a=1")[0].body)).toBe("report");
});

test("any other name goes as the address that was checked, and the receiver sees the name and no login", async () => {
  vi.stubEnv("http_proxy", proxy.url.replace("//", "//ann:word@"));
  await send(`http://localhost:${port}/in`, ["127.0.0.1"]);
  expect([proxy.asked, proxy.logins]).toEqual([[`CONNECT 127.0.0.1:${port}`], ["ann:word"]]);
  const [{ headers }] = hooks.accepted("/in");
  expect([headers.host, headers["proxy-authorization"]]).toEqual([`localhost:${port}`, undefined]);
});

test.each(["http://127.0.0.1", "https://127.0.0.1", "http://localhost", "https://[::ffff:127.0.0.1]"])(
  "the proxy is not asked for %s unless that is listed",
  async (origin) => {
    const fault = await faultOf(send(`${origin}:${port}/in`, ["hooks.test"]));
    expect([fault.code, isPermanentError(fault), proxy.asked]).toEqual(["host-not-allowed", true, []]);
  },
);

test("the proxy is not asked for a name whose address cannot be checked", async () => {
  // A real look-up would leave this machine.
  const lookup = vi.spyOn(dns, "lookup").mockRejectedValue(new Error("getaddrinfo ENOTFOUND hooks.test"));
  syncBuiltinESMExports();
  onTestFinished(() => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  });
  const fault = await faultOf(send(`https://hooks.test:${port}/in`, []));
  expect([fault.code, isPermanentError(fault), proxy.asked]).toEqual(["dns", false, []]);
  expect(fault.message).toContain("add it to deliveries.webhook.allowHosts");
});

test("the receiver's certificate is checked through the tunnel", async () => {
  const stranger = await startWebhookReceiver(makeCertificate());
  onTestFinished(() => stranger.stop());
  const fault = await faultOf(send(`${stranger.url.replace("127.0.0.1", "hooks.test")}/in`, ["hooks.test"]));
  expect([fault.code, proxy.asked.length, stranger.requests("/in")]).toEqual(["tls", 1, []]);
});

test.each([
  ["https", 302],
  ["https", 403],
  ["https", 407],
  ["http", 407],
])("for %s, the proxy's own %i is no answer of the receiver's, so it is retried", async (scheme, status) => {
  proxy.refusal = status;
  const fault = await faultOf(send(`${scheme}://hooks.test:${port}/in`, ["hooks.test"]));
  expect([fault.code, isPermanentError(fault)]).toEqual(["proxy", false]);
  expect(fault.message).toContain(`answered ${status}`);
});

test("a proxy that is down or misspelt is named without its password, and is not bypassed", async () => {
  const closed = await startHttpProxy();
  await closed.stop();
  for (const scheme of ["http", "https"]) {
    for (const url of [closed.url, proxy.url.replace("http", "socks5")]) {
      vi.stubEnv(`${scheme}_proxy`, url.replace("//", "//ann:hidden-word@"));
      const fault = await faultOf(send(`${scheme}://127.0.0.1:${port}/in`, ["127.0.0.1"]));
      expect([fault.message, isPermanentError(fault)]).toEqual([expect.stringMatching(/proxy/), false]);
      expect(fault.message).not.toContain("hidden-word");
    }
  }
  expect(hooks.requests("/in")).toEqual([]);
});

test("NO_PROXY sends straight to the receiver, still guarded", async () => {
  vi.stubEnv("NO_PROXY", "127.0.0.0/8");
  await send(`${hooks.url}/in`, ["127.0.0.1"]);
  expect(await faultOf(send(`${hooks.url}/in`, []))).toMatchObject({ code: "host-not-allowed" });
  expect([proxy.asked, hooks.accepted("/in").length]).toEqual([[], 1]);
});

// These only choose: no connection is made.
test.each([
  ["*", "https://a.example", true],
  ["a.example", "https://A.example", true],
  ["a.example", "https://in.a.example", true],
  ["b.example, .a.example", "https://a.example", true],
  ["*.a.example", "https://in.a.example.", true],
  ["a.example", "https://extra.example", false],
  ["a.example:443", "https://a.example", true],
  ["a.example:8443", "https://a.example", false],
  ["10.0.0.0/8", "https://10.1.2.3", true],
  ["2.3", "https://10.1.2.3", false],
  ["::1", "https://[::1]", true],
  ["[::1]:8443", "https://[::1]:8443", true],
  [" , ", "https://a.example", false],
])("NO_PROXY=%j exempts %s: %s", (list, url, exempt) => {
  expect(chooseProxy(new URL(url), { HTTPS_PROXY: "proxy.test:3128", NO_PROXY: list })?.href).toBe(
    exempt ? undefined : "http://proxy.test:3128/",
  );
});

test("each scheme has its own variable, and lower case comes first", () => {
  const env = { https_proxy: "http://lower.test", HTTPS_PROXY: "http://upper.test" };
  expect(chooseProxy(new URL("https://a.example"), env).host).toBe("lower.test");
  expect(chooseProxy(new URL("http://a.example"), env)).toBeUndefined();
  expect(chooseProxy(new URL("http://a.example"), { HTTP_PROXY: "plain.test" }).host).toBe("plain.test");
});
