import { expect, test } from "vitest";
import { EventRing } from "./event-ring";

test("text comes out as it went in, across the ring's end, and what does not fit is counted", () => {
  const writer = new EventRing();
  const reader = new EventRing(writer.memory);
  for (let round = 0; round < 12; round++) {
    const text = `${round}${"é🚦".repeat(170_001)}\n`;
    writer.write(text);
    writer.write("short\n");
    const { length } = reader;
    expect(Buffer.concat(reader.peek(length)).toString() === `${text}short\n`).toBe(true);
    reader.release(length, 0);
  }
  for (let count = 0; count < 10; count++) writer.write("x".repeat(1_000_000));
  expect({ length: reader.length, dropped: reader.dropped }).toEqual({ length: 8_000_000, dropped: 2 });
});
