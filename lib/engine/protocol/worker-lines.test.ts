import { once } from "node:events";
import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readJsonLines } from "../../runtime/json-lines";
import { readDoneLine, readOrderLine, writeDoneLine, writeOrderLine, writeRunOrders } from "./worker-lines";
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

test("a job stays on one line and arrives unchanged, however its payload is laid out", () => {
  const name = fc.string({ unit: "binary" });
  const property = fc.property(name, name, fc.jsonValue(), fc.nat(2), (task, queue, value, indent) => {
    const payload = JSON.stringify(value, null, indent);
    const line = writeOrderLine(3, { id: "9", task, queue, payload }, 2);
    expect(line).not.toContain("\n");
    const order = readOrderLine(JSON.parse(line));
    expect([order.task, order.queue, JSON.stringify(order.payload, null, indent)]).toEqual([
      task,
      queue,
      payload,
    ]);
  });
  fc.assert(property, SEEDED);
});

test("a batch is sent whole and in order, in messages that end once they are 16 KB long", () => {
  const property = fc.property(fc.array(fc.nat(20_000)), (sizes) => {
    const jobs = sizes.map((size, seq) => [seq, "x".repeat(size)]);
    const messages = writeRunOrders(jobs.map((job) => JSON.stringify(job))).map((line) => JSON.parse(line));
    expect(messages.flatMap((message) => message.jobs)).toEqual(jobs);
    for (const message of messages)
      expect(JSON.stringify(message.jobs.slice(0, -1)).length).toBeLessThan(16_390);
  });
  fc.assert(property, { ...SEEDED, numRuns: 50 });
});
