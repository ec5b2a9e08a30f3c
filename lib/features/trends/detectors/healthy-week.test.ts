// @module-tag slow
import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../test-support/healthy-week/load";
import { Replay } from "../../../test-support/healthy-week/replay";

test("a healthy week raises nothing, and the faults of the next day are each named", async ({
  onTestFinished,
}) => {
  const replay = await Replay.start(1);
  onTestFinished(replay.stop);
  expect(await replay.play(7 * DAY_MS + 12 * HOUR_MS, {}, 3 * MINUTE_MS)).toEqual([]);
  expect(replay.pool.jobs).toBeGreaterThan(400_000);

  const [slower, ...others] = await replay.play(5 * MINUTE_MS, { slowMail: true });
  expect([slower?.summary, others]).toEqual([
    expect.stringMatching(/^Task send-mail takes \S+ times .*: 1.5 s, against 1[5-7]\d ms/),
    [],
  ]);
  await replay.play(10 * MINUTE_MS);
  expect(await replay.play(20 * MINUTE_MS, { leakingConvert: true })).toMatchObject([
    { summary: expect.stringMatching(/^Workers grow by [3-5]\S* MiB with each job of convert/) },
  ]);
  await replay.play(10 * MINUTE_MS);
  expect(await replay.play(11 * MINUTE_MS, { tooManyReports: true })).toMatchObject([
    { kind: "falling-behind" },
  ]);
}, 400_000);
