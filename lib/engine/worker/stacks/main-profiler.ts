import { Session, type Profiler, type Runtime } from "node:inspector";
import { SLICER_URL, type ProfileSlice } from "../../protocol/profile-slice";

const SAMPLE_EVERY_US = 4000;
const SAME_CLOCK_US = 1e6;

/**
 * Samples the main thread from the watchdog, whatever the handler is doing, and hands the samples over in slices, so
 * that a worker which is killed takes only its last ones with it.
 */
export class MainProfiler {
  private session: Session | undefined;
  private slices = 0;
  private finished: Profiler.Profile | undefined;
  /** When the slice that is being sampled was asked for, in microseconds. */
  private askedAt = 0;

  /** The first call starts it, and gives no samples. It has to wait for a native call to return. */
  async slice(): Promise<ProfileSlice> {
    if (this.session) return this.cut(this.session);
    await this.start();
    return { nodes: [], startTime: this.askedAt };
  }

  /** V8 drops the profiler and its samples with the session. */
  stop(): void {
    this.session?.disconnect();
    this.session = this.finished = undefined;
  }

  private async cut(session: Session): Promise<ProfileSlice> {
    const [previous, next] = [this.slices, ++this.slices];
    // These may overlap, as those of Profiler.start may not. So V8 keeps its map of the code, which is slow to make.
    const expression = `{
      const { console } = process.getBuiltinModule("node:inspector");
      const at = Number(process.hrtime.bigint() / 1000n);
      console.profile("signalbox ${next}");
      console.profileEnd("signalbox ${previous}");
      at;
    }\n//# sourceURL=${SLICER_URL}`;
    const reply = await ask<Runtime.EvaluateReturnType>(session, "Runtime.evaluate", { expression });
    if (reply.exceptionDetails) throw new Error(reply.result.description);
    const { finished, askedAt } = this;
    [this.finished, this.askedAt] = [undefined, Number(reply.result.value)];
    if (!finished) return { nodes: [], startTime: this.askedAt };
    // On some systems V8's clock stands still in a sleep, and Node's does not.
    const sameClock = Math.abs(finished.startTime - askedAt) < SAME_CLOCK_US;
    return { ...finished, startTime: sameClock ? finished.startTime : askedAt };
  }

  private async start(): Promise<void> {
    const session = (this.session = new Session());
    session.connectToMainThread();
    session.on("Profiler.consoleProfileFinished", ({ params }) => {
      if (params.title === `signalbox ${this.slices - 1}`) this.finished = params.profile;
    });
    await ask(session, "Profiler.enable");
    await ask(session, "Profiler.setSamplingInterval", { interval: SAMPLE_EVERY_US });
    // V8 cannot name a loop that it optimised in mid-run before the profiler started, which is just what a spinning
    // handler is in. Starting coverage discards all optimised code, and what is hot is compiled again in plain sight.
    await this.cut(session);
    await Promise.all([
      ask(session, "Profiler.startPreciseCoverage"),
      ask(session, "Profiler.stopPreciseCoverage"),
    ]);
  }
}

function ask<Reply>(session: Session, method: string, params: object = {}): Promise<Reply> {
  return new Promise((resolve, reject) => {
    session.post(method, params, (error, reply) => (error ? reject(error) : resolve(reply as Reply)));
  });
}
