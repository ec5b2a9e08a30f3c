import { afterAll, beforeAll, expect, test } from "vitest";
import * as z from "zod";
import { publishCatalogue } from "../../../config/catalogue";
import { createTestDatabase } from "../../../test-support/database";
import { startLocalConsole } from "../../../test-support/local-console";
import { NEW_YEAR, SECRET } from "../../../test-support/report-desk";
import { configData, parseConfig } from "../../parse-config";

let database, server, api;
const publish = (payload) =>
  publishCatalogue(
    database.sql,
    configData(
      parseConfig({
        tasks: [
          { name: "free", run() {} },
          { name: "sales", payload, run() {} },
        ],
      }),
    ),
    "1",
  );
beforeAll(async () => {
  database = await createTestDatabase();
  await publish(z.object({ region: z.enum(["EU", "US"]), password: z.string().length(6).optional() }));
  ({ api } = server = await startLocalConsole(database.url));
});
afterAll(() => server.stop().then(database.drop));

const MAIL = { type: "email", to: "a@example.com, b@example.com", subject: "Old" };
let count = 0;
const subscribe = (more = {}) =>
  api.post("/subscriptions", {
    name: `s${++count}`,
    cron: NEW_YEAR,
    task: "free",
    destination: MAIL,
    ...more,
  });
async function edit({ id }, body) {
  const reply = await api.request("PATCH", `/subscriptions/${id}`, body);
  if (reply.status === 200) return reply.body;
  throw Object.assign(new Error(reply.body.error.message), { current: reply.body.error.current });
}

test("a destination's fields are changed one by one, and a whole one replaces it", async () => {
  const subscription = await subscribe();
  const after = async (destination) => (await edit(subscription, { destination })).destination;
  await after({ to: "a@example.com" });
  expect(await after({ subject: "New" })).toEqual({ type: "email", to: "a@example.com", subject: "New" });
  expect(await after({ type: "email", subject: null })).toEqual({ type: "email", to: "a@example.com" });
  await after({ subject: "New" });
  expect(await after({ type: "email", to: "c@example.com" })).toEqual({ type: "email", to: "c@example.com" });

  await expect(after({ url: "https://example.com/r" })).rejects.toThrow(
    "destination.url: a destination of type email has none",
  );
  await expect(after({ type: "file" })).rejects.toThrow("destination.path: is needed");
  await expect(after({ to: "nobody" })).rejects.toThrow(/destination.to: "nobody" is not an email address$/);
  await expect(after({ type: "file", path: "r", subject: "x" })).rejects.toThrow('unknown key "subject"');
});

test("an edit of a field that has changed since it was read is refused whole", async () => {
  const subscription = await subscribe();
  await edit(subscription, { destination: { to: "a@example.com" } });
  const expected = { "destination.to": MAIL.to, spread: 0 };
  await expect(
    edit(subscription, { destination: { to: `${MAIL.to}, c@example.com` }, spread: "5m", expected }),
  ).rejects.toThrow('destination.to: was changed to "a@example.com" meanwhile');
  expect((await api.get(`/subscriptions/${subscription.id}`)).spread).toBe(0);
  // The same change twice is no conflict.
  expect(
    await edit(subscription, { destination: { to: "a@example.com" }, spread: "5m", expected }),
  ).toMatchObject({ spread: 300_000 });
});

test("a conflict over a secret or over params shows no secret", async () => {
  const destination = { type: "webhook", url: "https://example.com/r" };
  const subscription = await subscribe({ destination, params: { password: "secret", n: 1 } });
  const { params, secretChangedAt } = subscription;
  const first = {
    destination: { secret: SECRET },
    params: { ...params, n: 2 },
    expected: { params, "destination.secret": secretChangedAt },
  };
  await edit(subscription, first);
  const refusal = await edit(subscription, {
    ...first,
    destination: { secret: null },
    params: { ...params, n: 3 },
  }).catch((error) => error);
  expect(refusal.message).toMatch(/params: was changed to .*"n":2.*; destination.secret: was changed/);
  expect(refusal.message + JSON.stringify(refusal)).not.toMatch(/whsec_|"secret\\?"/);
  expect(await edit(subscription, { destination: { url: "https://example.com/s" } })).toMatchObject({
    hasSecret: true,
  });
});

test("params that the task would refuse are not saved", async () => {
  expect((await api.get("/tasks")).items.map(({ payloadSchema }) => payloadSchema?.required)).toEqual([
    undefined,
    ["region"],
  ]);
  await expect(subscribe({ task: "sales" })).rejects.toThrow(
    "params: task sales would refuse these. region: is missing",
  );
  await expect(edit(await subscribe(), { task: "sales" })).rejects.toThrow("region: is missing");
  const subscription = await subscribe({ task: "sales", params: { region: "EU", password: "secret" } });
  await expect(edit(subscription, { params: { region: "Mars" } })).rejects.toThrow(/params: .* region: /);
  // The hidden value is checked, and not its marker.
  await edit(subscription, { params: { ...subscription.params, region: "US" } });

  await publish(z.object({ team: z.string() }));
  expect(await edit(subscription, { paused: true, destination: { subject: "New" } })).toMatchObject({
    paused: true,
  });
});
