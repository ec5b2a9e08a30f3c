import fc from "fast-check";
import { expect, test } from "vitest";
import { StartGate } from "./start-gate";

test("a take-back that is read after later jobs have started leaves them alone", () => {
  const gate = new StartGate();
  expect([0, 1, 2].map((seq) => gate.pass(seq))).toEqual([true, true, true]);
  expect(gate.revoke(2)).toBeGreaterThanOrEqual(2);
  expect(gate.revoke(4)).toBe(3);
});

test("each job either starts or is taken back, however late the watchdog reads its orders", () => {
  const step = fc.constantFrom("send", "start", "ask", "answer");
  const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
    const [gate, asked, fates] = [new StartGate(), [], []];
    let [sent, tried] = [0, 0];
    const actions = {
      send: () => sent++,
      start: () => tried < sent && gate.pass(tried++) && fates.push(tried - 1),
      ask: () => asked.push(sent),
      answer() {
        const upTo = asked.shift();
        if (upTo !== undefined) for (let seq = gate.revoke(upTo); seq < upTo; seq++) fates.push(seq);
      },
    };
    for (const name of steps) actions[name]();
    while (asked.length > 0) actions.answer();
    while (tried < sent) actions.start();
    expect(fates.sort((a, b) => a - b)).toEqual([...Array(sent).keys()]);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});
