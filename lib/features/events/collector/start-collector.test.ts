import { expect, test, vi } from "vitest";
import { until } from "../../../test-support/until";
import { startCollector } from "./start-collector";

test("an outage is logged once, and not as over, however often the collector changes", async () => {
  const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const sql = vi.fn(() => {
    throw new Error("no database");
  });
  const running = startCollector({ sql, kind: "client", log });
  await until("it has tried three times", () => {
    running.collector.drop("invalid", 1);
    return sql.mock.calls.length >= 3;
  });
  expect(log.info).not.toHaveBeenCalled();
  expect(log.warn).toHaveBeenCalledTimes(1);
  await running.stop();
});
