import { monotonic } from "../../../runtime/clock";
import type { WatchdogMessage } from "../../protocol/worker-protocol";

type Usage = Extract<WatchdogMessage, { type: "usage" }>;

const SPAN_MS = 900;
/** Smaller changes would have an idle node rewrite its status for nothing. */
const WORTH_TELLING = { bytes: 2 ** 20, cpu: 0.02 };

/** In the watchdog: the whole process's memory, and its CPU over the last second. */
export class ProcessUsage {
  private told: Usage = { type: "usage", rssBytes: 0, cpu: 0 };
  private used = process.cpuUsage();
  private readAt = monotonic();

  /** What the node should hear, if anything. */
  read(rssBytes: number, isUrgent: boolean): Usage | undefined {
    const { told } = this;
    const ms = monotonic() - this.readAt;
    if (ms < SPAN_MS) return isUrgent ? { ...told, rssBytes } : undefined;
    const { user, system } = process.cpuUsage(this.used);
    [this.used, this.readAt] = [process.cpuUsage(), monotonic()];
    const share = (user + system) / 1000 / ms;
    const cpu = share < WORTH_TELLING.cpu / 2 ? 0 : Math.round(share * 100) / 100;
    const isNews =
      Math.abs(rssBytes - told.rssBytes) >= WORTH_TELLING.bytes ||
      Math.abs(cpu - told.cpu) >= WORTH_TELLING.cpu ||
      (cpu === 0 && told.cpu > 0);
    return isNews || isUrgent ? (this.told = { type: "usage", rssBytes, cpu }) : undefined;
  }
}
