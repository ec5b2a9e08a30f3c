import { expect, test } from "vitest";
import { blamedCode } from "./evidence";

test.each(["/app/tasks/ship.ts", "/app/node_modules/signalbox/lib/demo/service-desk/tasks/ship.ts"])(
  "an error is blamed on %s, past the frames of packages",
  (file) => {
    const stack = [
      "Error: refused",
      "    at send (/app/node_modules/carrier/index.js:3:1)",
      "    at step (/app/node_modules/signalbox/dist/worker.js:9:1)",
      `    at run (${file}:14:5)`,
    ].join("\n");
    const error = { name: "Error", message: "refused", stack };
    expect(blamedCode({ jobId: "1", error, stack: null, at: new Date() })?.frame).toMatchObject({
      file,
      line: 14,
    });
  },
);
