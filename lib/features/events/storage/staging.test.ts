import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { monotonic } from "../../../runtime/clock";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { NO_JOB, trackedLine } from "../event-line";
import { moveEvents } from "./move-events";
import { tidyEvents } from "./retention";
import { settleUnclear, stageFlush } from "./staging";

const DAY = 86_400_000;
let db: TestDatabase;
let source;

beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  source = { id: crypto.randomUUID(), name: "test", originMs: Date.now() - monotonic() };
  await db.sql`truncate signalbox.event, signalbox.event_stat, signalbox.event_flush, signalbox.event_staging`;
});

const flush = (number, count = 1) => ({ number, count, at: monotonic(), reason: "full" as const });
const stage = (number, names, from = source) =>
  stageFlush(
    db.sql,
    from,
    flush(number, names.length),
    names.map((name, n) => trackedLine(NO_JOB, name, { number, n })),
  );
const move = (aggregate = true) => moveEvents(db.sql, { aggregate });
const totals = async () =>
  (
    await db.sql`
      select count(*)::int as stored, count(distinct data::text)::int as distinct,
        (select coalesce(sum(count), 0)::int from signalbox.event_stat) as counted from signalbox.event`
  )[0];

test("a retry after an unclear commit stores nothing twice, even if the flush has been moved meanwhile", async () => {
  await Promise.all([stage(1, ["a", "b"]), stage(1, ["a", "b"])]);
  expect(await move()).toBe(2);
  await stage(1, ["a", "b"]);
  expect(await move()).toBe(0);
});

test("a flush that was given up has either arrived, or can no longer arrive", async () => {
  await stage(1, ["a"]);
  const fates = [
    { number: 1, arrived: true },
    { number: 2, arrived: false },
  ];
  expect(await settleUnclear(db.sql, source, [flush(1), flush(2)])).toEqual(fates);
  await stage(2, ["late"]);
  expect(await settleUnclear(db.sql, source, [flush(1), flush(2)])).toEqual(fates);
  expect(await move()).toBe(1);
});

test("several movers at once move and count each event once", async () => {
  for (let number = 1; number <= 250; number++) await stage(number, ["a", "b", "c", "a"]);
  const moved = await Promise.all([move(), move(), move(), move()]);
  expect(moved.reduce((sum, count) => sum + count)).toBe(1000);
  expect(await totals()).toEqual({ stored: 1000, distinct: 1000, counted: 1000 });
});

test("without aggregation events are stored and not counted", async () => {
  await stage(1, ["a"]);
  await move(false);
  expect(await totals()).toMatchObject({ stored: 1, counted: 0 });
});

test("an event that the table refuses is counted, and the others of its flush are stored", async () => {
  await db.sql`alter table signalbox.event add constraint no_poison check (name <> 'poison')`;
  onTestFinished(async () => void (await db.sql`alter table signalbox.event drop constraint no_poison`));
  await stage(1, ["a", "b", "poison", "c", "poison"]);
  await stage(2, ["d"]);
  expect(await move()).toBe(4);
  expect(await totals()).toEqual({ stored: 4, distinct: 4, counted: 4 });
  expect(await db.sql`select cause, count::int, detail from signalbox.event_drop`).toEqual([
    { cause: "refused-by-table", count: 2, detail: expect.stringContaining("no_poison") },
  ]);
});

test("a retry stores nothing twice after its collector has been cut off for days", async () => {
  const old = { ...source, originMs: source.originMs - 3 * DAY };
  await stage(1, ["a"], old);
  expect(await move()).toBe(1);
  await db.sql`update signalbox.event_flush set moved_at = at`;
  await tidyEvents(db.sql, 7 * DAY);
  await stage(1, ["a"], old);
  expect(await move()).toBe(0);
});

test("partitions are made on demand, and retention drops whole days and old flushes' rows", async () => {
  const daysAgo = (days) => ({ ...source, originMs: source.originMs - days * DAY });
  await stage(1, ["old"], daysAgo(9));
  await stage(2, ["recent"], daysAgo(6));
  await stage(3, ["new"]);
  expect(await move()).toBe(3);
  const [{ partition }] =
    await db.sql`select tableoid::regclass::text as partition from signalbox.event where name = 'old'`;
  await db.sql`update signalbox.event_flush set moved_at = at`;

  await Promise.all([tidyEvents(db.sql, 7 * DAY), tidyEvents(db.sql, 7 * DAY)]);
  await tidyEvents(db.sql, 7 * DAY);
  expect(await db.sql`select name from signalbox.event order by at`).toEqual([
    { name: "recent" },
    { name: "new" },
  ]);
  expect(await db.sql`select to_regclass(${partition}) as found`).toEqual([{ found: null }]);
  expect(await db.sql`select number::int from signalbox.event_flush`).toEqual([{ number: 3 }]);
});
