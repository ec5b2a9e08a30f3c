import { expect, test } from "vitest";
import { poolToWatch } from "./pool-use";

const pool = (name, size, busy, totalJobs = 0) =>
  Array.from({ length: size }, (_, n) => ({
    pool: name,
    state: n < busy ? "busy" : "cold",
    burst: false,
    totalJobs,
  }));

const nodeOf = (workers) => ({
  workers,
  pools: [...new Set(workers.map((worker) => worker.pool))].map((name) => ({
    name,
    workers: workers.filter((worker) => worker.pool === name && !worker.burst).length,
  })),
});
const watch = (workers) => poolToWatch([nodeOf(workers)]);

test("a full pool is shown alone, however many workers others have free", () => {
  const burst = { pool: "default", state: "busy", burst: true, totalJobs: 0 };
  expect(watch([...pool("foreground", 16, 9, 50), ...pool("default", 8, 8), burst])).toMatchObject({
    pool: "default",
    busy: 8,
    size: 8,
    busyBurst: 1,
  });
});

test("one passing job in a small pool does not take the figure from the pool that does the work", () => {
  expect(watch([...pool("deliveries", 1, 1), ...pool("default", 8, 0, 5)])?.pool).toBe("default");
});
