import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { NEW_YEAR, startReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";

let desk;
beforeAll(async () => void (desk = await startReportDesk({ noteAfter: 100 }, { schedules: [] })));
afterEach(async () => {
  await allow([]);
  await desk.engine.sql`delete from signalbox.subscription`;
});
afterAll(() => desk.stop());

const patch = (body) => desk.api.request("PATCH", "/recipient-domains", body);
const allow = async (domains, more) => (await patch({ domains, ...more })).body;
const email = (to, more) => ({ type: "email", to, ...more });
async function refusal(destination, more) {
  const input = { name: "New", cron: NEW_YEAR, task: "report", destination, ...more };
  return (await desk.api.request("POST", "/subscriptions", input)).body.error?.message;
}

test("the list is stored in one spelling and audited, and a stale or malformed one is refused", async () => {
  const domains = ["*.example.net", "example.com", "xn--bcher-kva.example"];
  expect(await allow(["@Example.COM ", "Bücher.example", "*.example.NET", "example.com"])).toMatchObject({
    domains,
  });
  const { items } = await desk.api.get("/audit?action=recipient-domains.update");
  expect(items[0]).toMatchObject({ before: { domains: [] }, after: { domains } });
  expect((await patch({ domains: ["a.example"], expected: { domains: [] } })).status).toBe(409);
  for (const domain of ["*", "jo@example.com", "https://example.com", ""])
    expect((await allow([domain])).error.message).toContain("is not a domain");
});

test("saving and importing refuse a recipient outside the list, by its field", async () => {
  await allow(["example.com"]);
  const outside = "a@example.org is outside the domains that an admin allows (example.com)";
  expect(await refusal(email("a@example.org"))).toBe(`destination.to: ${outside}`);
  expect(await refusal(email("a@example.com", { bcc: "a@example.org" }))).toBe(`destination.bcc: ${outside}`);
  expect(await refusal(email("a@example.com"), { owner: "a@example.org" })).toBe(`owner: ${outside}`);
  expect(await refusal({ type: "webhook", url: "https://example.org/a" })).toContain(
    "destination.url: example.org is outside",
  );
  expect(await refusal(email("a@example.com", { cc: "{boss}" }))).toContain(
    "only a subscription with forEach",
  );
  const csv = `name,cron,task,type,to,cc\nNew,${NEW_YEAR},report,email,a@example.com,a@example.org`;
  const { body } = await desk.api.request("POST", "/subscriptions/import", csv, {
    "content-type": "text/csv",
  });
  expect(JSON.stringify(body)).toContain(`"column":"cc","message":"${outside}"`);
  // The config vouches for the receiver's host.
  expect((await desk.run(await desk.subscribe("Vouched"))).state).toBe("delivered");
});

test("a list that is set later holds as its preview says, and a rerun reaches just those whom it kept out", async () => {
  const destination = email("in@example.com", { cc: ["copy@example.org"] });
  const subscription = await desk.subscribe("Early", destination, { owner: "owner@example.org" });
  await desk.subscribe("Inside", email("in@example.com"));
  const effect = { stopped: 1, examples: [{ name: "Early", outside: "copy@example.org" }], ownersOutside: 1 };
  expect(await allow(["example.com"], { dryRun: true })).toMatchObject(effect);
  const dry = await runCli(["domains", "set", "example.com", "--dry-run"], { databaseUrl: desk.engine.url });
  expect(dry.stdout).toMatch(/^Nothing was stored/);
  expect((await desk.api.get("/recipient-domains")).domains).toEqual([]);
  const { stdout } = await runCli(["domains", "set", "example.com", "--yes"], {
    databaseUrl: desk.engine.url,
  });
  expect(stdout).toContain("That stops 1 subscription");

  const delivery = await desk.run(subscription);
  expect(delivery).toMatchObject({
    state: "failed",
    cause: "recipient-not-allowed",
    accepted: ["in@example.com"],
  });
  await until("the note has been stopped", async () => {
    const [note] = await desk.engine.sql`select error from signalbox.owner_note`;
    return note?.error?.includes("owner@example.org is outside");
  });
  expect(desk.mail.asked.filter((address) => address.endsWith(".org"))).toEqual([]);
  await desk.api.patch(`/subscriptions/${subscription.id}`, { destination: { subject: "Still editable" } });
  for (const list of ["subscriptions", "deliveries"])
    expect((await desk.api.get(`/${list}?q=COPY@example`)).items).toHaveLength(1);

  await allow(["example.com", "example.org"]);
  expect((await desk.rerun(delivery)).state).toBe("delivered");
  expect(desk.mail.mailTo("copy@example.org")).toMatchObject([{ recipients: ["copy@example.org"] }]);
});

test("a row cannot lead outside the list, by mail or by webhook", async () => {
  await allow(["example.com"]);
  const local = desk.hooks.url.replace("127.0.0.1", "localhost");
  for (const [destination, to] of [
    [email("in@example.com"), "row@example.net"],
    [desk.webhook("/rows"), `${local}/rows`],
  ]) {
    const forEach = { task: "report", params: { returns: [[{ csv: "a", to }]] } };
    const delivery = await desk.run(await desk.subscribe(to, destination, { forEach }));
    expect([delivery.state, delivery.cause]).toEqual(["failed", "recipient-not-allowed"]);
  }
});
