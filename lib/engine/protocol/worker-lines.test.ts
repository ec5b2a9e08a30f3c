import fc from "fast-check";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { readJsonLines } from "../../runtime/json-lines";
import { readDoneLine, readRunOrder, writeDoneLine, writeRunOrders } from "./worker-lines";
import { dropLine, parseDropLine } from "./worker-protocol";

const SEEDED = { seed: 9, numRuns: 500 };

test("messages survive any split of the pipe, garbage between them, and a last line that a kill cuts short", async () => {
  const message = fc
    .record({ type: fc.string({ unit: "binary" }), data: fc.jsonValue() })
    .map((each) => JSON.stringify(each));
  const garbage = fc.constantFrom("", "null", "7", '"text"', "{", "[1,", "\0");
  const property = fc.asyncProperty(
    fc.array(fc.oneof(message, garbage)),
    message,
    fc.array(fc.nat(9)),
    async (lines, last, sizes) => {
      const [pipe, read, skipped] = [new PassThrough(), [], []];
      readJsonLines(
        pipe,
        (each) => read.push(JSON.stringify(each)),
        (line) => skipped.push(line),
      );
      let bytes = Buffer.from([...lines, last].join("\n"));
      for (const size of sizes) {
        pipe.write(bytes.subarray(0, size));
        bytes = bytes.subarray(size);
      }
      await once(pipe.end(bytes), "end");
      expect(read).toEqual(lines.filter((line) => line.startsWith('{"type"')));
      expect(read.length + skipped.length).toBe(lines.length);
    },
  );
  await fc.assert(property, SEEDED);
});

test("a job's times survive their short form to the microsecond", () => {
  const ms = fc.double({ min: 0, max: 1e10, noNaN: true });
  const property = fc.property(fc.nat(), ms, ms, (seq, from, took) => {
    const report = readDoneLine(JSON.parse(writeDoneLine(seq, from, from + took)));
    expect(report).toEqual({
      type: "done",
      seq,
      from: expect.closeTo(from, 2.7),
      to: expect.closeTo(from + took, 2.7),
    });
  });
  fc.assert(property, SEEDED);
});

test("no detail of a dropped event breaks its line", () => {
  const property = fc.property(
    fc.nat(),
    fc.string({ unit: fc.constantFrom(..."a!\t\n\r ") }),
    (count, detail) => {
      const [line, rest] = dropLine("invalid", count, detail).split("\n");
      expect([parseDropLine(line), rest]).toEqual([
        { cause: "invalid", count, detail: detail.replace(/\s/g, " ") },
        "",
      ]);
    },
  );
  fc.assert(property, SEEDED);
});

/** As a claim gives them: their payloads side by side. */
function claimed(jobs) {
  const payloads = Buffer.from(jobs.map(({ payload }) => JSON.stringify(payload)).join());
  let payloadTo = -1;
  return jobs.map(({ payload, ...job }, at) => {
    const payloadFrom = payloadTo + 1;
    payloadTo = payloadFrom + Buffer.byteLength(JSON.stringify(payload));
    return {
      id: String(at),
      attempts: 0,
      rule: null,
      trace: null,
      resumed: null,
      ...job,
      payloads,
      payloadFrom,
      payloadTo,
    };
  });
}

const messagesOf = (jobs) =>
  Buffer.concat(writeRunOrders(5, jobs, true).map((part) => Buffer.from(part)))
    .toString()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

test("any choice of a claim's jobs arrives unchanged, and in order", () => {
  const name = fc.oneof(fc.constant("same"), fc.string({ unit: "binary" }));
  const job = fc.record({
    task: name,
    queue: fc.constant("q"),
    attempts: fc.nat(1),
    payload: fc.jsonValue(),
    skip: fc.boolean(),
  });
  const property = fc.property(fc.array(job), (jobs) => {
    const chosen = claimed(jobs).filter(({ skip }) => !skip);
    const orders = messagesOf(chosen).flatMap(readRunOrder);
    expect(
      orders.map(({ seq, id, task, attempt, payload }) => [seq, id, task, attempt, JSON.stringify(payload)]),
    ).toEqual(
      chosen.map(({ id, task, attempts }, at) => [
        5 + at,
        id,
        task,
        attempts + 1,
        JSON.stringify(jobs[Number(id)].payload),
      ]),
    );
  });
  fc.assert(property, SEEDED);
});

test("a batch is sent in messages that end once they are 16 KB long", () => {
  const property = fc.property(fc.array(fc.nat(20_000)), (sizes) => {
    const payloads = sizes.map((size) => "x".repeat(size));
    const messages = messagesOf(claimed(payloads.map((payload) => ({ task: "t", payload }))));
    expect(messages.flatMap((message) => message.payloads)).toEqual(payloads);
    for (const message of messages)
      expect(message.payloads.slice(0, -1).join("").length).toBeLessThan(16_384);
  });
  fc.assert(property, { ...SEEDED, numRuns: 50 });
});
