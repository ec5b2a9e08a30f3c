import { expect, test } from "vitest";
import { settingsOf } from "../../config/settings";
import { limitId } from "../../engine/store/limits/limits";
import { estimateDrain } from "./estimate-drain";

const rateLimit = { max: 10, per: 60_000 };
const settings = settingsOf([{ kind: "task", name: "mail", settings: { rateLimit } }], []);

function estimate({ task, ready, reason, perSecond, heldMs, use = { used: 0 } }) {
  const usage = new Map([[limitId({ kind: "task", name: "mail", ...rateLimit }), use]]);
  const parts = [{ queue: "default", task, state: "ready", count: ready }];
  return estimateDrain(parts, [{ reason }], perSecond, { settings, usage }, heldMs);
}

const full = { used: 10, freesInMs: 15_000 };

test.each([
  [20_000, { task: "other", ready: 100, reason: "pool-full", perSecond: 5 }],
  [null, { task: "other", ready: 100, reason: "pool-full", perSecond: 0 }],
  [null, { task: "other", ready: 100, reason: "paused", perSecond: 5 }],
  [null, { task: "other", ready: 100, reason: "no-node", perSecond: 5 }],
  [null, { task: "other", ready: 100, reason: "held", perSecond: 5 }],
  [null, { task: "other", ready: 100, reason: "key-limit", perSecond: 5, heldMs: Infinity }],
  [30_000, { task: "other", ready: 100, reason: "key-limit", perSecond: 5, heldMs: 30_000 }],
  [2000, { task: "mail", ready: 10, reason: "pool-full", perSecond: 5 }],
  [60_000, { task: "mail", ready: 11, reason: "pool-full", perSecond: 5 }],
  [110_000, { task: "mail", ready: 11, reason: "pool-full", perSecond: 0.1 }],
  [15_000, { task: "mail", ready: 10, reason: "rate-limit", perSecond: 0, use: full }],
  [135_000, { task: "mail", ready: 21, reason: "rate-limit", perSecond: 50, use: full }],
])("the estimate is %s ms for %j", (expected, backlog) => {
  expect(estimate(backlog)).toBe(expected);
});
