import fc from "fast-check";
import { expect, test } from "vitest";
import { Turnstile } from "./turnstile";

test("a take-back that is read after later jobs have started leaves them alone", () => {
  const turnstile = new Turnstile();
  expect([0, 1, 2].map((seq) => turnstile.pass(seq))).toEqual([true, true, true]);
  expect(turnstile.revoke(2)).toBeGreaterThanOrEqual(2);
  expect(turnstile.revoke(4)).toBe(3);
});

test("each job either starts or is taken back, however late the watchdog reads its orders", () => {
  const step = fc.constantFrom("send", "start", "ask", "answer");
  const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
    const [turnstile, asked, fates] = [new Turnstile(), [], []];
    let [sent, tried] = [0, 0];
    const actions = {
      send: () => sent++,
      start: () => tried < sent && turnstile.pass(tried++) && fates.push(tried - 1),
      ask: () => asked.push(sent),
      answer() {
        const upTo = asked.shift();
        if (upTo !== undefined) for (let seq = turnstile.revoke(upTo); seq < upTo; seq++) fates.push(seq);
      },
    };
    for (const name of steps) actions[name]();
    while (asked.length > 0) actions.answer();
    while (tried < sent) actions.start();
    expect(fates.sort((a, b) => a - b)).toEqual([...Array(sent).keys()]);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});
