import { createHash } from "node:crypto";
import { defineTask } from "signalbox";

const decode = (megabytes: number): Buffer => Buffer.alloc(megabytes * 2 ** 20, 1);
const decoded = new Map<string, Buffer>();

/** The fault of the drill "Memory leak". */
export const thumbnail = defineTask({
  name: "thumbnail",
  queue: "attachments",
  run(_payload: unknown, ctx) {
    // A cache by job is never hit, and nothing empties it.
    const picture = decoded.get(ctx.job.id) ?? decode(5);
    decoded.set(ctx.job.id, picture);
    return { bytes: picture.subarray(0, 4096).length };
  },
});

/** It takes more memory than a thumbnail does, and gives it back. */
export const scanAttachment = defineTask({
  name: "scan-attachment",
  queue: "attachments",
  run: () => ({ digest: createHash("sha1").update(decode(12)).digest("hex") }),
});

export const countPages = defineTask({
  name: "count-pages",
  queue: "attachments",
  run: () => ({ pages: decode(1).length / 65_536 }),
});
