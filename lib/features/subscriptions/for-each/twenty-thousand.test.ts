import { expect, onTestFinished, test } from "vitest";
import { startRowsDesk } from "../../../test-support/rows-desk";
import { until } from "../../../test-support/until";

const ROWS = 20_000;
const PATIENCE_MS = 600_000;

const addressOf = (id) => `customer${id}@example.com`;
const ids = Array.from({ length: ROWS }, (_, at) => 101 + at);
const badIds = ids.filter((id) => id % 400 === 0);

test(
  "20,000 rows outlive a node that is killed as it lists and another halfway, and a rerun sends only to the 50 bad addresses",
  { tags: ["slow"], timeout: 2 * PATIENCE_MS },
  async () => {
    const desk = await startRowsDesk();
    onTestFinished(() => desk.stop());
    const { api, mail, engine } = desk;
    const { sql } = engine;
    const count = async (where) =>
      (await sql`select count(*)::int from signalbox.delivery where ${where}`)[0].count;
    const nonePending = () =>
      until("none is pending", async () => !(await count(sql`state = 'pending'`)), PATIENCE_MS);

    // Half are no addresses, and the mail server refuses the others.
    const badAddressOf = (id) => (id % 800 === 0 ? `customer${id}` : `typo${id}@example.com`);
    for (const id of badIds) mail.refusals.set(badAddressOf(id), 550);
    const rows = ids.map((id) => ({
      customer_id: id,
      to: (badIds.includes(id) ? badAddressOf : addressOf)(id),
    }));
    const subscription = await desk.forEach("statements", rows);

    // The first node dies with half of the rows written, and not committed.
    await sql.unsafe(`
      create function halt() returns trigger language plpgsql as 'begin perform from gate; return new; end';
      create trigger halt before insert on signalbox.delivery for each row when (new.row_number = ${ROWS / 2}) execute function halt()`);
    await sql.begin(async (tx) => {
      await tx`lock table gate`;
      await api.post(`/subscriptions/${subscription.id}/run-now`);
      await until(
        "the rows are being written",
        async () =>
          (await sql`select from pg_locks where relation = 'gate'::regclass and not granted`).length,
        PATIENCE_MS,
      );
      await desk.node.kill();
    });
    expect(await count(sql`true`)).toBe(1);

    const second = await engine.startNode();
    await until("half have arrived", () => mail.asked.length >= ROWS / 2, PATIENCE_MS);
    await second.kill();
    const unrecorded =
      await sql`select row_to from signalbox.delivery where state = 'pending' and sent_at is null`;
    await engine.startNode();
    await nonePending();

    expect(await count(sql`true`)).toBe(ROWS);
    expect(await count(sql`state = 'delivered'`)).toBe(ROWS - 50);
    const { items } = await api.get("/deliveries?state=failed&limit=200");
    expect(items.map(({ row }) => Number(row.values.customer_id)).reverse()).toEqual(badIds);
    const inDoubt = new Set(unrecorded.map(({ row_to }) => row_to));
    const wronglySent = (some) =>
      some.filter((id) => {
        const [mails, reports] = [mail.mailTo(addressOf(id)), desk.reportsTo(addressOf(id))];
        const once = mails.length === 1 || (inDoubt.has(addressOf(id)) && mails.length === 2);
        const ownOnly = reports.every(({ customerId }) => customerId === id);
        return !once || !ownOnly || new Set(mails.map(({ messageId }) => messageId)).size !== 1;
      });
    expect(wronglySent(ids)).toEqual(badIds);

    const askedBefore = mail.asked.length;
    await desk.setList("statements", ids.map((id) => ({ customer_id: id, to: addressOf(id) })).reverse());
    const bulk = await api.post("/bulk", {
      target: "deliveries",
      action: "rerun",
      filter: { subscription: "statements" },
    });
    await until("the rerun has started them all", async () => (await api.get(`/bulk/${bulk.id}`)).finishedAt);
    await nonePending();
    expect(mail.asked.slice(askedBefore).sort()).toEqual(badIds.map(addressOf).sort());
    expect(wronglySent(badIds)).toEqual([]);
    expect([await count(sql`true`), await count(sql`state = 'delivered'`)]).toEqual([ROWS, ROWS]);
  },
);
