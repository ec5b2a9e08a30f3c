import { afterAll, beforeAll, expect, test } from "vitest";
import { makeCertificate } from "../test-support/certificate";
import { startHttpProxy } from "../test-support/http-proxy";
import { createProject } from "../test-support/project";
import { startMailReceiver, startWebhookReceiver } from "../test-support/receivers";
import { startReportDesk } from "../test-support/report-desk";
import { until } from "../test-support/until";

// Real nodes and consoles behind a proxy. Only the proxy knows the names that end in .test.
let desk, proxy, secure, plainMail, folder, origin;
beforeAll(async () => {
  const certificate = makeCertificate();
  folder = createProject({ "ca.pem": certificate.cert });
  let relay;
  [proxy, secure, plainMail, relay] = await Promise.all([
    startHttpProxy(certificate),
    startWebhookReceiver(certificate),
    startMailReceiver(),
    startHttpProxy(),
  ]);
  origin = secure.url.replace("127.0.0.1", "hooks.test");
  secure.answers.set("/moved", (response) => response.writeHead(302, { location: "/thanks" }).end());
  const alerts = {
    channels: [
      { name: "Pager", type: "webhook", url: `${origin}/alert` },
      { name: "Moved", type: "webhook", url: `${origin}/moved` },
      { name: "Mail", type: "email", to: "ops@example.com", kinds: ["no-node"] },
    ],
    smtp: { url: { env: "SMTP_URL" }, from: "alerts@example.com" },
    heartbeat: { url: `${origin}/beat` },
  };
  desk = await startReportDesk(
    { webhook: { allowHosts: ["hooks.test", "127.0.0.1"] } },
    { schedules: [], alerts, findings: { interval: 100 } },
    {
      HTTPS_PROXY: proxy.url,
      https_proxy: "",
      HTTP_PROXY: proxy.url,
      http_proxy: "",
      NO_PROXY: "127.0.0.1",
      no_proxy: "",
      NODE_EXTRA_CA_CERTS: folder.path("ca.pem"),
      SMTP_URL: `${plainMail.url.replace("127.0.0.1", "user:word@mail.test")}?proxy=${relay.url}`,
    },
  );
  return () => relay.stop();
});
afterAll(async () => {
  await desk.stop();
  await Promise.all([proxy.stop(), secure.stop(), plainMail.stop()]);
  folder.remove();
});

test("a delivery and the heartbeat go through the proxy, and what NO_PROXY names does not", async () => {
  const far = await desk.run(await desk.subscribe("far", { type: "webhook", url: `${origin}/report` }));
  const near = await desk.run(await desk.subscribe("near"));
  expect([far.state, near.state]).toEqual(["delivered", "delivered"]);
  await until("the heartbeat has come", () => secure.accepted("/beat").length > 0);
  expect(secure.accepted("/report")[0].headers.host).toBe(new URL(origin).host);
  expect(new Set(proxy.asked)).toEqual(new Set([`CONNECT ${new URL(origin).host}`]));
});

test("an alert goes through the proxy, and one that is answered with 302 is not sent again", async () => {
  desk.hooks.answers.set("/gone", 410);
  await desk.run(await desk.subscribe("gone"));
  await until("the alert has come", () => secure.accepted("/alert").length > 0);
  const [{ tries }] = await until("the other has ended", async () => {
    const ended = await desk.engine
      .sql`select tries from signalbox.alert where channel = 'Moved' and state <> 'pending'`;
    return ended.length > 0 && ended;
  });
  const ids = secure.requests("/moved").map(({ headers }) => headers["webhook-id"]);
  expect([tries, ids.length]).toEqual([1, new Set(ids).size]);
});

test("an alert's mail keeps its password from a server without STARTTLS", async () => {
  expect((await desk.api.post("/alerts/channels/Mail/test")).error).toContain("does not offer STARTTLS");
  expect(plainMail.logins).toEqual([]);
});
