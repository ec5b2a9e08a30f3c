import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { SECRET } from "../../../test-support/report-desk";
import { startRowsDesk } from "../../../test-support/rows-desk";
import { until } from "../../../test-support/until";
import { importFile } from "../api/import-file";

let desk, api, sql, mail, hooks;
beforeAll(async () => {
  desk = await startRowsDesk({}, { redact: ["iban"], findings: { interval: 200 } });
  ({ api, mail, hooks } = desk);
  ({ sql } = desk.engine);
});
afterAll(() => desk.stop());

/** Customers 1, 2 and so on, each with an address that has the test's name. */
const customers = (name, count) =>
  Array.from({ length: count }, (_, at) => ({ customer_id: at + 1, to: `${name}${at + 1}@example.com` }));
const outcomes = (deliveries) => deliveries.map(({ state, cause }) => cause ?? state);
const edit = ({ id }, body) => api.patch(`/subscriptions/${id}`, body);
const act = ({ id }, verb, body) => api.post(`/subscriptions/${id}/${verb}`, body);
const listOf = (list, more) => ({ task: "customers", params: { list }, ...more });

/** Starts something, and does `work` while a job of it waits for this table. */
function atGate(table, start, work) {
  return sql.begin(async (tx) => {
    await tx`lock table ${tx(table)}`;
    await start();
    await until(
      "a job waits",
      async () =>
        (await sql`select from pg_locks where relation = ${table}::regclass and not granted`).length,
    );
    await work();
  });
}

describe("an occurrence", () => {
  test("has one record for each row, which gets its own report under its own id", async () => {
    const rows = [
      { customer_id: 1, name: "Ann", TO: "ann@example.com" },
      { customer_id: 2, name: "Bo", TO: "bo@example.com; bo2@example.com" },
    ];
    const subscription = await desk.forEach("own", rows, { params: { year: 2030, customerId: 9 } });
    const started = await act(subscription, "run-now");
    expect(await desk.settled(subscription)).toMatchObject([
      {
        id: started.id,
        state: "delivered",
        listing: false,
        row: { number: 1, recipient: "ann@example.com" },
      },
      { state: "delivered", row: { number: 2, values: { customer_id: "2", name: "Bo" } } },
    ]);
    expect(desk.reportsTo("ann@example.com")).toEqual([{ customerId: 1, year: 2030 }]);
    expect(desk.reportsTo("bo2@example.com")).toEqual([{ customerId: 2, year: 2030 }]);
    expect(mail.mailTo("ann@example.com")[0].messageId).not.toBe(mail.mailTo("bo@example.com")[0].messageId);
    for (const q of ["ANN@example", "Bo"])
      expect((await api.get(`/deliveries?subscription=own&q=${q}`)).items).toHaveLength(1);
  });

  test("fails each bad row alone, by its number and values, and sends it to nobody else", async () => {
    const subscription = await desk.forEach(
      "bad",
      [
        { customer_id: 1, iban: "DE89370400", to: null },
        { customer_id: 2, to: "not an address" },
        { customer_id: null, to: "bad3@example.com" },
        { customer_id: 13, to: "bad4@example.com" },
        { customer_id: 5, to: "bad5@example.com", iban: "a\u0000b" },
        { customer_id: 6, to: "bad6@example.com" },
      ],
      { params: { customerId: 9 } },
    );
    const deliveries = await desk.runAll(subscription);
    expect(outcomes(deliveries)).toEqual([...Array(5).fill("bad-row"), "delivered"]);
    expect(deliveries.map(({ error }) => error)).toEqual([
      'Row 1: to: is empty. Its values: {"customer_id":"1","iban":"[redacted]"}',
      expect.stringMatching(/^Row 2: .*"not an address" is not an email address/),
      expect.stringMatching(/^Row 3: .*has no value for customerId/),
      expect.stringMatching(/^Row 4: .*customerId: is unlucky/),
      expect.stringMatching(/^Row 5: .*NUL/),
      null,
    ]);
    expect(JSON.stringify(deliveries)).not.toContain("DE89");
    expect((await api.get("/deliveries?q=DE89")).items).toEqual([]);
    expect(mail.asked.filter((address) => /^(bad|analyst)/.test(address))).toEqual(["bad6@example.com"]);
    const { recent } = await api.get(`/subscriptions/${subscription.id}`);
    expect(recent).toMatchObject([{ state: "failed", rows: 6 }]);
  });

  test.each([
    ["fails", "The warehouse is down", "failed", "list-failed"],
    ["is empty", [], "skipped", "list-empty"],
    ["is too long", { count: 100_001 }, "failed", "list-too-long"],
    [
      "has two columns for to",
      [{ customer_id: 1, to: "a@example.com", To: "b@example.com" }],
      "failed",
      "bad-list",
    ],
    ["fills no param", [{ client: 1, to: "a@example.com" }], "failed", "columns-unused"],
  ])("whose list %s has one record, whose rerun makes the rows", async (_, rows, state, cause) => {
    const subscription = await desk.forEach(cause, rows);
    const [record, ...others] = await desk.runAll(subscription);
    expect([record, others]).toMatchObject([{ state, cause, row: null, listing: true }, []]);
    await desk.setList(cause, customers(cause, 2));
    await desk.rerun(record);
    expect(outcomes(await desk.settled(subscription))).toEqual(["delivered", "delivered"]);
  });

  test("sends no report that was made without the row, unless all are meant to get the same", async () => {
    const subscription = await desk.forEach("deaf", customers("deaf", 2), { task: "deaf" });
    expect(outcomes(await desk.runAll(subscription))).toEqual(["columns-unused", "columns-unused"]);
    await edit(subscription, { forEach: listOf("deaf", { sameReport: true }) });
    expect(outcomes(await desk.rerunAll(subscription))).toEqual(["delivered", "delivered"]);
    expect(desk.reportsTo("deaf2@example.com")).toHaveLength(1);
  });
});

test("an occurrence is skipped while any row of the one before is pending", async () => {
  const subscription = await desk.forEach("overlap", customers("overlap", 4), {
    task: "gated",
    skipOverlap: true,
  });
  const { id } = subscription;
  await atGate(
    "gate",
    () => act(subscription, "run-now"),
    async () => {
      await sql`update signalbox.subscription set next_due_at = date_trunc('second', now()) where id = ${id}`;
      await until(
        "it is skipped",
        async () => (await api.get(`/deliveries?subscription=${id}&cause=overlap`)).items[0],
      );
    },
  );
  expect(outcomes(await desk.settled(subscription)).sort()).toEqual([
    ...Array(4).fill("delivered"),
    "overlap",
  ]);
  const { recent } = await api.get(`/subscriptions/${id}`);
  expect(recent.map(({ state, rows }) => `${state} ${rows}`).sort()).toEqual([
    "delivered 4",
    "skipped undefined",
  ]);
});

test("bad rows share one finding, which quotes none of their values", async () => {
  const rows = ["Ann Private", "Bo Private", "Cy Private"].map((name, at) => ({
    customer_id: at + 1,
    name,
    to: name,
  }));
  await desk.runAll(await desk.forEach("finding", rows));
  const { finishedAt } = (await api.get("/deliveries?subscription=finding")).items[0];
  const found = await until("a finding has them", async () => {
    const about = (await api.get("/findings")).items.filter(({ cause }) => cause.includes("bad-row"));
    return (
      about.some(({ evidence }) =>
        evidence.facts.some(({ label, value }) => label === "Last failure" && value >= finishedAt),
      ) && about
    );
  });
  expect(found).toHaveLength(1);
  expect(found[0].summary).not.toContain("Private");
});

describe("a dry run", () => {
  test("shows who would get what, saved or not, and sends nothing", async () => {
    const rows = [
      { customer_id: 1, to: "dry1@example.com", boss: "boss@example.com", iban: "DE89" },
      { customer_id: 2, to: "" },
      { customer_id: 3, to: "dry3@example.com", boss: "nobody" },
      { customer_id: 4, to: "dry4@example.com" },
    ];
    const destination = {
      type: "email",
      to: "analyst@example.com",
      cc: "{boss}",
      bcc: "archive@example.com",
    };
    const subscription = await desk.forEach("dry", rows, { params: { year: 2030 }, destination });
    const saved = await act(subscription, "dry-run?limit=1");
    expect(saved).toMatchObject({
      problem: null,
      total: 4,
      good: 2,
      bad: 2,
      reports: 2,
      copiedOnAll: ["archive@example.com"],
      rows: [
        {
          number: 1,
          recipient: "dry1@example.com; copies: boss@example.com, archive@example.com",
          params: { year: 2030, customerId: 1 },
          values: { iban: "[redacted]" },
        },
      ],
      badRows: [{ number: 2, error: "to: is empty" }],
    });
    const unsaved = { task: "statement", params: { year: 2030 }, forEach: listOf("dry"), destination };
    expect(await api.post(`/subscriptions/dry-run?limit=1&dueAt=${saved.dueAt}`, unsaved)).toEqual(saved);
    expect((await act(subscription, "dry-run", { params: { year: 1999 } })).rows[1].params).toEqual({
      year: 1999,
      customerId: 4,
    });

    const { stdout } = await runCli(["subscriptions", "dry-run", "dry"], { databaseUrl: desk.engine.url });
    expect(stdout).toMatch(
      /dry4@example.com[^]*to: is empty[^]*2 rows would be sent, with 2 different reports. 2 rows would fail/,
    );
    const shown = await runCli(["subscriptions", "show", "dry"], { databaseUrl: desk.engine.url });
    expect(shown.stdout).toMatch(/For each row of +\S+\nTo +each row's "to", or else /);
    expect([await desk.settled(subscription), mail.mailTo("dry1@example.com")]).toEqual([[], []]);
  });

  test.each([
    [[{ client: 1 }], "takes none of the list's columns"],
    [{ count: 100_001 }, "longer than the limit of 100,000 rows"],
  ])("says when the whole list would fail", async (rows, problem) => {
    const subscription = await desk.forEach(problem, rows);
    expect(await act(subscription, "dry-run")).toMatchObject({
      problem: expect.stringContaining(problem),
      good: 0,
    });
  });
});

describe("a row's to", () => {
  test("passes the address guard, and takes no secret to another host", async () => {
    const elsewhere = hooks.url.replace("127.0.0.1", "localhost");
    const rows = [`${hooks.url}/one`, `${elsewhere}/two`].map((to, at) => ({ customer_id: at + 1, to }));
    const subscription = await desk.forEach("hooks", rows, { destination: desk.webhook("/all", SECRET) });
    const [first, second] = await desk.runAll(subscription);
    expect([first.state, second.error]).toEqual([
      "delivered",
      expect.stringContaining("signing secret is only for"),
    ]);
    const { items } = await api.get(`/deliveries?subscription=hooks&destination=${new URL(elsewhere).host}`);
    expect(items.map(({ id }) => id)).toEqual([second.id]);

    await desk.setList("hooks", [rows[0], { ...rows[1], to: hooks.url.replace("127.0.0.1", "[::1]") }]);
    await edit(subscription, { destination: { secret: null } });
    expect((await desk.rerun(second)).error).toContain("allowHosts");
    expect(["/one", "/two", "/all"].map((path) => hooks.requests(path).length)).toEqual([1, 0, 0]);
  });

  test("is shown to a viewer by its host alone", async () => {
    const rows = [{ customer_id: 1, to: `${hooks.url}/private-path` }];
    const [{ id, jobId }] = await desk.runAll(
      await desk.forEach("viewed", rows, { task: "gated", destination: desk.webhook("/all") }),
    );
    const { token } = await api.post("/tokens", { name: "viewer", role: "viewer" });
    const read = async (path) =>
      (await api.request("GET", path, undefined, { authorization: `Bearer ${token}` })).body;
    const seen = [await read(`/deliveries/${id}`), await read(`/jobs/${jobId}`)];
    expect(seen).toMatchObject([{ row: { recipient: expect.stringContaining(hooks.url) } }, { id: jobId }]);
    expect(JSON.stringify(seen)).not.toContain("private-path");
    expect((await read("/deliveries?q=private-path")).items).toEqual([]);
  });

  test("stays in the file root, and shares no file", async () => {
    const paths = ["own.json", "../out.json", "same.json", "./Same.json"];
    const rows = paths.map((to, at) => ({ customer_id: at + 1, to }));
    const subscription = await desk.forEach("files", rows, {
      destination: { type: "file", path: "all.json" },
    });
    expect(outcomes(await desk.runAll(subscription))).toEqual(["delivered", "bad-row", "bad-row", "bad-row"]);
    const written = readFileSync(join(desk.engine.project.configPath, "../out/own.json"), "utf8");
    expect(JSON.parse(written)).toEqual({ customerId: 1 });
  });
});

describe("a rerun", () => {
  test("takes what was corrected at the source, by one run of the list, and adds nobody", async () => {
    const rows = customers("fix", 6);
    mail.refusals.set("typo@example.com", 550).set("fix6@example.com", 550);
    const broken = [{}, { to: "typo@example.com" }, { to: "" }, { customer_id: null }, { to: "gone" }, {}];
    const subscription = await desk.forEach(
      "fix",
      rows.map((row, at) => ({ ...row, ...broken[at] })),
    );
    const before = await desk.runAll(subscription);
    expect(outcomes(before)).toEqual(["delivered", "smtp-550", "bad-row", "bad-row", "bad-row", "smtp-550"]);

    mail.refusals.delete("fix6@example.com");
    await desk.setList("fix", [
      { customer_id: 7, to: "fix7@example.com" },
      rows[3],
      rows[2],
      rows[1],
      rows[0],
    ]);
    const after = await desk.rerunAll(subscription);
    expect(outcomes(after)).toEqual([...Array(4).fill("delivered"), "row-gone", "delivered"]);
    expect(after.map(({ id, row }) => [id, row.number])).toEqual(before.map(({ id }, at) => [id, at + 1]));
    expect([1, 2, 3, 4, 5, 6, 7].map((id) => desk.reportsTo(`fix${id}@example.com`))).toEqual(
      [1, 2, 3, 4, 5, 6, 7].map((id) => ([5, 7].includes(id) ? [] : [{ customerId: id }])),
    );
    expect(await desk.runsOf("fix")).toBe(2);
  });

  test("goes on without a list that fails, where the row needs none", async () => {
    mail.refusals.set("down1@example.com", 550);
    const rows = [...customers("down", 1), { customer_id: 2, to: "" }, { customer_id: 3, to: "" }];
    const subscription = await desk.forEach("down", rows);
    await desk.runAll(subscription);
    mail.refusals.delete("down1@example.com");
    await desk.setList("down", "The warehouse is down");
    expect(outcomes(await desk.rerunAll(subscription))).toEqual(["delivered", "list-failed", "list-failed"]);
  });

  test("of the latest only takes every failed row of that occurrence, and a backfill those of each", async () => {
    const subscription = await desk.forEach("past", [
      ...customers("past", 1),
      { customer_id: 2, to: "" },
      { customer_id: 3, to: "" },
    ]);
    const range = { from: "2020-01-01T00:00:00Z", to: "2023-01-01T00:00:00Z" };
    expect(await act(subscription, "backfill", range)).toMatchObject({ created: 3 });
    const ran = await desk.settled(subscription);
    const ends = ran.filter(({ state }) => state === "delivered").map(({ finishedAt }) => finishedAt);
    expect([ran.length, ends]).toEqual([9, ends.toSorted()]);

    await desk.setList("past", customers("past", 3));
    const failed = (await desk.rerunAll(subscription, { latestOnly: true })).filter(({ cause }) => cause);
    expect(failed.map(({ dueAt }) => dueAt.slice(0, 4))).toEqual(["2020", "2020", "2021", "2021"]);
    expect(await act(subscription, "backfill", range)).toMatchObject({ created: 0, rerun: 2, kept: 1 });
    expect(outcomes(await desk.settled(subscription))).toEqual(Array(9).fill("delivered"));
    expect([1, 2, 3].map((id) => desk.reportsTo(`past${id}@example.com`).length)).toEqual([3, 3, 3]);
  });
});

describe("a change halfway", () => {
  async function whileRendering(name, work) {
    const subscription = await desk.forEach(name, customers(name, 5), { task: "gated", params: { v: 1 } });
    await atGate(
      "gate",
      () => act(subscription, "run-now"),
      () => work(subscription),
    );
    return [await desk.settled(subscription), subscription];
  }
  const received = (name) => [1, 2, 3, 4, 5].flatMap((id) => desk.reportsTo(`${name}${id}@example.com`));

  test("of params gives each row the new ones under its own columns, from the same list", async () => {
    await whileRendering("params", (subscription) =>
      edit(subscription, { params: { v: 2, customer_id: 9 } }),
    );
    expect(received("params")).toEqual(customers("params", 5).map((row) => ({ v: 2, ...row })));
    expect(await desk.runsOf("params")).toBe(1);
  });

  test("of the task fits each row to the new one", async () => {
    await whileRendering("task", (subscription) => edit(subscription, { task: "statement", params: {} }));
    expect(received("task")).toEqual([1, 2, 3, 4, 5].map((customerId) => ({ customerId })));
  });

  test("of the list sends nothing to those who are not on the new one", async () => {
    await desk.setList("managers", [{ region: "EU", to: "manager@example.com" }]);
    const [deliveries] = await whileRendering("list", (subscription) =>
      edit(subscription, { forEach: listOf("managers") }),
    );
    expect([outcomes(deliveries), received("list")]).toEqual([Array(5).fill("row-gone"), []]);
  });

  test("of the destination's type does not take an address for a path", async () => {
    const destination = desk.webhook("/retyped");
    const [deliveries] = await whileRendering("type", (subscription) => edit(subscription, { destination }));
    expect([outcomes(deliveries), hooks.requests("/retyped")]).toEqual([Array(5).fill("bad-row"), []]);
  });

  test("that removes forEach ends the rows for good", async () => {
    const [deliveries] = await whileRendering("removed", (subscription) =>
      edit(subscription, { forEach: null }),
    );
    expect([outcomes(deliveries), received("removed")]).toEqual([Array(5).fill("list-removed"), []]);
    await expect(desk.rerun(deliveries[0])).rejects.toThrow("has no forEach any more");
  });

  test("that adds forEach sends no row the plain report", async () => {
    await desk.setList("added", customers("added", 5));
    const subscription = await desk.subscribe(
      "added",
      { type: "email", to: "plain@example.com" },
      { task: "gated" },
    );
    await atGate(
      "gate",
      () => act(subscription, "run-now"),
      () => edit(subscription, { forEach: listOf("added") }),
    );
    expect(await desk.settled(subscription)).toHaveLength(5);
    expect([received("added"), mail.mailTo("plain@example.com")]).toEqual([customers("added", 5), []]);
  });

  test("that removes forEach during the list does not send the list", async () => {
    const subscription = await desk.forEach("unlisted", customers("unlisted", 2), {
      task: "gated",
      params: { v: 1 },
      destination: desk.webhook("/unlisted"),
    });
    await atGate(
      "list_gate",
      () => act(subscription, "run-now"),
      () => edit(subscription, { forEach: null }),
    );
    expect(await desk.settled(subscription)).toMatchObject([{ state: "delivered", row: null }]);
    expect(hooks.requests("/unlisted").map(({ body }) => String(body))).toEqual(['{"v":1}']);
  });

  test("that pauses stops every row, and the resume sends each once", async () => {
    const [paused, subscription] = await whileRendering("pause", (each) => act(each, "pause"));
    expect(outcomes(paused)).toEqual(Array(5).fill("subscription-paused"));
    expect(await act(subscription, "resume")).toMatchObject({ resumedDeliveries: 5 });
    await desk.settled(subscription);
    expect(received("pause")).toHaveLength(5);
    expect(await desk.runsOf("pause")).toBe(1);
  });

  test("that pauses or kills a lookup leaves none of its rows waiting", async () => {
    const subscription = await desk.forEach(
      "lookup",
      customers("lookup", 3).map((row) => ({ ...row, to: "" })),
    );
    const deliveries = await desk.runAll(subscription);
    await desk.setList("lookup", customers("lookup", 3));
    let jobIds;
    const rerun = async () => {
      jobIds = [];
      for (const { id } of deliveries) jobIds.push((await api.post(`/deliveries/${id}/rerun`)).jobId);
    };
    await atGate("list_gate", rerun, () => desk.engine.kill(jobIds[0]));
    expect(new Set(jobIds).size).toBe(1);
    expect(outcomes(await desk.settled(subscription))).toEqual(Array(3).fill("killed"));
    await atGate("list_gate", rerun, () => act(subscription, "pause"));
    expect(outcomes(await desk.settled(subscription))).toEqual(Array(3).fill("subscription-paused"));
    await act(subscription, "resume");
    expect(outcomes(await desk.settled(subscription))).toEqual(Array(3).fill("delivered"));
  });
});

test("saving lets rows give the required params, and refuses what could not run", async () => {
  const subscription = await desk.forEach("saving", []);
  await expect(edit(subscription, { forEach: null })).rejects.toThrow("customerId: is missing");
  await expect(edit(subscription, { params: { year: "soon" } })).rejects.toThrow("year: expected number");
  await expect(edit(subscription, { task: "gated", params: [] })).rejects.toThrow("must be an object");
  await expect(edit(subscription, { forEach: { task: "custmers" } })).rejects.toThrow("forEach.task");
  await expect(edit(subscription, { forEach: { task: "statement" } })).rejects.toThrow("forEach.params");

  const shown = await edit(subscription, { forEach: { task: "customers", params: { iban: "DE12" } } });
  expect(shown.forEach.params).toEqual({ iban: "[redacted]" });
  await edit(subscription, {
    forEach: { ...shown.forEach, sameReport: true },
    expected: { forEach: shown.forEach },
  });
  const [{ stored }] =
    await sql`select for_each as stored from signalbox.subscription where id = ${subscription.id}`;
  expect(stored.params).toEqual({ iban: "DE12" });
});

describe("a destination with no target of its own", () => {
  const refusal = async (method, path, body) => (await api.request(method, path, body)).body.error?.message;

  test("sends by the list's column, and to nobody if that is missing", async () => {
    const destination = { type: "email", subject: "For {customerId}" };
    const subscription = await desk.forEach("bare", customers("bare", 1), { destination });
    expect(subscription.destination).toEqual({ ...destination, to: "" });
    await edit(subscription, { destination: subscription.destination });
    expect(outcomes(await desk.runAll(subscription))).toEqual(["delivered"]);
    expect(mail.mailTo("bare1@example.com")).toMatchObject([{ subject: "For 1" }]);

    await desk.setList("bare", [{ customer_id: 1, email: "bare1@example.com" }]);
    expect((await desk.runAll(subscription))[1]).toMatchObject({
      cause: "bad-list",
      error: expect.stringContaining('no column "to" (it has customer_id and email)'),
    });
    expect(await refusal("PATCH", `/subscriptions/${subscription.id}`, { forEach: null })).toBe(
      "destination.to: name at least one address",
    );
  });

  test("needs a list, and no signing secret", async () => {
    const given = { name: "no target", cron: "0 0 1 1 *", task: "gated" };
    expect(await refusal("POST", "/subscriptions", { ...given, destination: { type: "file" } })).toBe(
      "destination.path: cannot be empty",
    );
    const signed = { ...given, forEach: listOf("none"), destination: { type: "webhook", secret: SECRET } };
    expect(await refusal("POST", "/subscriptions", signed)).toMatch(
      /^destination.url: is needed with a signing/,
    );
  });

  test("is not what an edit of other fields leaves", async () => {
    const subscription = await desk.forEach("kept", []);
    const { destination } = await edit(subscription, { destination: { type: "email", subject: "New" } });
    expect(destination).toEqual({ type: "email", to: "analyst@example.com", subject: "New" });
    expect((await edit(subscription, { destination: { to: "" } })).destination.to).toBe("");
  });
});

test("an import takes an empty to beside forEach, and checks the list's params", async () => {
  const load = (forEach) => {
    const file = `name,cron,task,type,to,forEach\nImported,0 0 1 1 *,gated,email,,${forEach}\n`;
    return importFile(sql, Buffer.from(file), { actor: "test", dryRun: true, overwrite: false });
  };
  expect(await load("customers")).toMatchObject({ created: 1 });
  await expect(load("")).rejects.toThrow(/to\b.*is empty/);
  await expect(load("statement")).rejects.toThrow(/forEach.*customerId: is missing/);
});
