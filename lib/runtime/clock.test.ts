import { expect, onTestFinished, test, vi } from "vitest";

const hostTime = () => Number(process.hrtime.bigint()) / 1e6;

test("a process that is paused while it starts still shares the host's monotonic clock", async () => {
  const read = process.hrtime.bigint;
  const paused = vi.spyOn(process.hrtime, "bigint").mockImplementationOnce(() => read() - 5_000_000_000n);
  onTestFinished(() => paused.mockRestore());
  const fresh = "./clock.ts?paused";
  const { monotonic } = await import(fresh);
  expect(paused).toHaveBeenCalled();

  const [before, now, after] = [hostTime(), monotonic(), hostTime()];
  expect(now).toBeGreaterThan(before - 1);
  expect(now).toBeLessThan(after + 1);
});
