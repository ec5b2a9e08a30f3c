import { afterAll, beforeAll, expect, test } from "vitest";
import { startReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { ownerNotTold } from "../detectors/owner-not-told";
import { release } from "../status";

let desk, sql;
beforeAll(async () => {
  desk = await startReportDesk(
    { noteAfter: 100, retries: undefined, backoff: "1h" },
    { schedules: [], publicUrl: "https://signalbox.example.com", environment: "staging" },
  );
  sql = desk.engine.sql;
  // Two nodes look for news.
  await desk.engine.startNode();
});
afterAll(() => desk.stop());

const email = (to, more) => ({ type: "email", to, ...more });
const noteTo = (owner, count = 1) =>
  until(`${owner} has note ${count}`, () => desk.mail.mailTo(owner)[count - 1]);
const allTold = () =>
  until("all news is told", async () => {
    const waiting = await sql`
      select from signalbox.owner_news where not told union all select from signalbox.owner_note where state = 'pending'`;
    return waiting.length === 0;
  });
const insertEnded = (tx, { id }, state, cause, count = 1) => tx`
  insert into signalbox.delivery (subscription_id, name, due_at, late_at, origin, state, cause, error, finished_at)
  select ${id}::bigint, 'any', clock_timestamp() - n * interval '1 hour', now(), 'schedule', ${state}::text, ${cause}::text, 'Why', now()
  from generate_series(1, ${count}::int) n`;

test("the owner hears once who missed out and why, and again if a rerun fails", async () => {
  desk.mail.refusals.set("gone@example.com", 550);
  const destination = email("here@example.com", { cc: "gone@example.com" });
  const subscription = await desk.subscribe("Sales", destination, { owner: "Ann@example.com" });
  const delivery = await desk.run(subscription);
  const { subject, text } = await noteTo("Ann@example.com");
  expect(subject).toBe("[Signalbox] [staging] 1 delivery of Sales has not arrived");
  expect(text).toMatch(
    /1 delivery failed \(recipients-refused\):\s+- Sales, due .* has not reached gone@example.com\. .*550/,
  );
  expect(text).toContain(`https://signalbox.example.com/deliveries?subscription=${subscription.id}`);
  await desk.rerun(delivery);
  await noteTo("Ann@example.com", 2);
  await allTold();
  expect(desk.mail.mailTo("Ann@example.com")).toHaveLength(2);
});

test("50 bad rows are one note, which names each", async () => {
  const rows = Array.from({ length: 60 }, (_, n) => ({
    csv: `row ${n}`,
    to: n < 50 ? `bad${n}@` : `good${n}@example.com`,
  }));
  const forEach = { task: "report", params: { returns: [rows] } };
  await desk.run(
    await desk.subscribe("Rows", email("unused@example.com"), { forEach, owner: "bo@example.com" }),
  );
  const { text } = await noteTo("bo@example.com");
  expect(text).toContain("50 deliveries failed (bad-row)");
  expect(text.match(/has not reached bad\d+@/g)).toHaveLength(50);
});

test("thousands of failures are one note of bounded length, with each cause", async () => {
  const [one, other] = await Promise.all(
    ["One", "Other"].map((name) => desk.subscribe(name, undefined, { owner: "cy@example.com" })),
  );
  await sql.begin(async (tx) => {
    await insertEnded(tx, one, "failed", "http-404", 5000);
    await insertEnded(tx, other, "missed", "overdue");
  });
  const { subject, text } = await noteTo("cy@example.com");
  expect(subject).toContain("5,001 deliveries have not arrived");
  expect(text).toMatch(/And 4,801 more[^]*1 delivery was missed \(overdue\)/);
  expect(text).not.toContain("/One");
});

test("a late delivery is told of once while it is retried, and giving it up is no news", async () => {
  desk.hooks.answers.set("/Late", 503);
  const { id } = await desk.subscribe("Late", undefined, { owner: "di@example.com", deadline: "1s" });
  const delivery = await desk.api.post(`/subscriptions/${id}/run-now`);
  expect((await noteTo("di@example.com")).text).toContain(
    "1 delivery is late, and is being retried (http-503)",
  );
  await desk.api.post(`/deliveries/${delivery.id}/give-up`);
  await desk.ended(delivery.id);
  await allTold();
  expect(desk.mail.mailTo("di@example.com")).toHaveLength(1);
});

test("nothing is told of what came before the owner, what an operator chose, or what a copy has inherited", async () => {
  const subscription = await desk.subscribe("Quiet");
  await insertEnded(sql, subscription, "failed", "http-404");
  await desk.api.patch(`/subscriptions/${subscription.id}`, { owner: "ed@example.com" });
  await sql.begin(async (tx) => {
    await insertEnded(tx, subscription, "failed", "http-410");
    await release.forgetOriginal(tx);
  });
  for (const cause of ["subscription-paused", "killed", "cancelled"])
    await insertEnded(sql, subscription, "missed", cause);
  await allTold();
  expect(desk.mail.mailTo("ed@example.com")).toEqual([]);
});

test("a note is retried under one id, and holds no secret", async () => {
  desk.mail.refusals.set("fay@example.com", 451);
  const params = {
    fail: 'Login with\n{"password":"hunter2"} and the key s3cr3t-k3y failed',
    key: "s3cr3t-k3y",
  };
  await desk.run(await desk.subscribe("Secret", undefined, { owner: "fay@example.com", params }));
  await until("the note has been refused", () => desk.mail.asked.includes("fay@example.com"));
  desk.mail.refusals.delete("fay@example.com");
  const { text, messageId } = await noteTo("fay@example.com");
  const [{ id }] =
    await sql`select message_id as id from signalbox.owner_note where owner = 'fay@example.com'`;
  expect(messageId).toContain(id);
  expect(text).toContain("render-failed");
  expect(text).not.toMatch(/hunter2|s3cr3t/);
});

test("a note that is refused is a finding, until one reaches that owner", async () => {
  const found = async () => (await ownerNotTold.detect({ sql })).map(({ summary }) => summary);
  desk.mail.refusals.set("gil@example.com", 451);
  const subscription = await desk.subscribe("Unheard", undefined, { owner: "gil@example.com" });
  await insertEnded(sql, subscription, "failed", "http-404");
  await until("the note has been refused, and is ten minutes old", async () => {
    const { count } = await sql`
      update signalbox.owner_note set created_at = now() - interval '10 minutes'
      where owner = 'gil@example.com' and error is not null`;
    return count > 0;
  });
  expect(await found()).toEqual([expect.stringMatching(/^1 owner could not be told.*gil@example.com/)]);
  desk.mail.refusals.delete("gil@example.com");
  await sql`update signalbox.owner_note set due_at = now() where owner = 'gil@example.com'`;
  await allTold();
  expect(await found()).toEqual([]);
});
