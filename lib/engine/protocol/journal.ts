import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DoneMessage } from "./worker-protocol";

// A worker reports each job before it starts the next, so that one which spins or crashes loses no other's outcome. Through
// a pipe that wakes the node each time, and costs the two of them more than all else about a quick job. So a job that has
// ended with nothing to say is written to a file, which the node reads when it has other news of the worker, or needs some.

/** A job's slot is its `seq` modulo this. */
export const JOURNAL_SLOTS = 4096;
/** Its `seq`, start and end, and their sum plus 1, which tells a slot that is whole from one that is being written. */
const FIELDS = 4;
const SLOT_BYTES = FIELDS * Float64Array.BYTES_PER_ELEMENT;

const slot = new Float64Array(FIELDS);

/** Returns false if the disk has refused it. */
export function writeJournal(fd: number, seq: number, from: number, to: number): boolean {
  [slot[0], slot[1], slot[2], slot[3]] = [seq, from, to, seq + from + to + 1];
  try {
    return writeSync(fd, slot, 0, SLOT_BYTES, (seq % JOURNAL_SLOTS) * SLOT_BYTES) === SLOT_BYTES;
  } catch {
    return false;
  }
}

let slots: Float64Array | undefined;

/** Calls `onDone` for each job from `first` up to `end` that the journal has, in order. */
export function readJournal(
  fd: number,
  first: number,
  end: number,
  onDone: (done: DoneMessage) => void,
): void {
  for (let from = first; from < Math.min(end, first + JOURNAL_SLOTS);) {
    const start = from % JOURNAL_SLOTS;
    const count = Math.min(end - from, JOURNAL_SLOTS - start);
    // `onDone` may read another journal.
    const read = slots ?? new Float64Array(JOURNAL_SLOTS * FIELDS);
    slots = undefined;
    readSync(fd, read, 0, count * SLOT_BYTES, start * SLOT_BYTES);
    for (let at = 0; at < count * FIELDS; at += FIELDS, from++) {
      const [started, ended] = [read[at + 1] as number, read[at + 2] as number];
      if (read[at] === from && read[at + 3] === from + started + ended + 1)
        onDone({ type: "done", seq: from, from: started, to: ended });
    }
    slots = read;
  }
}

/** A file with no name. Undefined where none can be made, and a worker then reports every job through its pipe. */
export function openJournal(): number | undefined {
  const path = join(tmpdir(), `signalbox-journal-${randomUUID()}`);
  let fd: number | undefined;
  try {
    fd = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    writeFileSync(fd, Buffer.alloc(JOURNAL_SLOTS * SLOT_BYTES));
    return fd;
  } catch {
    if (fd !== undefined) closeSync(fd);
    return undefined;
  }
}
