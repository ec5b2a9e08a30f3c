import { closeSync, writeSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { JOURNAL_SLOTS, openJournal, readJournal, writeJournal } from "./journal";

function open() {
  const fd = openJournal();
  onTestFinished(() => closeSync(fd));
  const read = (first, end) => {
    const done = [];
    readJournal(fd, first, end, ({ seq, from, to }) => done.push([seq, from, to]));
    return done;
  };
  return { fd, read };
}

test("it gives the jobs that were written, across its end, and none of an earlier lap", () => {
  const { fd, read } = open();
  expect(read(0, 10)).toEqual([]);
  const last = JOURNAL_SLOTS - 1;
  for (const seq of [1, last, last + 1, last + 3]) writeJournal(fd, seq, 0.5, seq);
  expect(read(last - 1, last + 9)).toEqual([last, last + 1, last + 3].map((seq) => [seq, 0.5, seq]));
});

test("a slot that is half written is not read", () => {
  const { fd, read } = open();
  writeJournal(fd, 0, 1, 2);
  writeSync(fd, new Float64Array([JOURNAL_SLOTS, 70]), 0, 16, 0);
  expect(read(JOURNAL_SLOTS, JOURNAL_SLOTS + 1)).toEqual([]);
});
