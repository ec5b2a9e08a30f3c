import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import * as clock from "../../../runtime/clock";
import { createTestDatabase } from "../../../test-support/database";
import { removeJobs } from "../../../test-support/jobs";
import { announcedLane } from "../../store/claim/lanes";
import { LaneView } from "./lane-view";

let db, view, now;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  await removeJobs(db.sql);
  now = 0;
  vi.spyOn(clock, "monotonic").mockImplementation(() => now);
  view = new LaneView(db.sql);
});
afterEach(() => vi.restoreAllMocks());

const enqueue = (task) => db.sql`select signalbox.enqueue(${task})`;
const tasksInView = async () => (await view.read(() => 10)).map((lane) => lane.task);
const named = (task) => announcedLane(JSON.stringify(["default", task, 0]));
const any = () => true;

test.each([
  ["a notification comes", () => view.outdate()],
  ["250 ms have passed", () => (now += 250)],
  ["a claim falls short", () => view.claimed(500, 499)],
  ["claims turn small", () => view.claimed(5, 5)],
])("in a flood one look serves every claim, until %s", async (_, happen) => {
  await enqueue("bulk");
  await tasksInView();
  view.claimed(500, 500);
  await enqueue("urgent");
  expect(await tasksInView()).toEqual(["bulk"]);
  happen();
  expect(await tasksInView()).toEqual(["bulk", "urgent"]);
});

test("a lone job is taken on its notification's word, once", async () => {
  await tasksInView();
  view.outdate(named("mail"));
  expect(view.takeLoneJob(any)).toMatchObject({ queue: "default", task: "mail", ready: 1 });
  expect(view.takeLoneJob(any)).toBeUndefined();
});

test("a job is not alone after other news, or beside a waiting job that the node could run", async () => {
  view.outdate();
  view.outdate(named("mail"));
  expect(view.takeLoneJob(any)).toBeUndefined();

  await enqueue("older");
  await tasksInView();
  view.outdate(named("mail"));
  expect(view.takeLoneJob(any)).toBeUndefined();

  await tasksInView();
  view.outdate(named("mail"));
  expect(view.takeLoneJob((lane) => lane.task !== "older")?.task).toBe("mail");
});

test.each(["", "{", "null", '["q","t"]', '["q","t",1e12]', "[1,2,3]"])(
  "a notification's detail %j names no lane",
  (detail) => expect(announcedLane(detail)).toBeUndefined(),
);
