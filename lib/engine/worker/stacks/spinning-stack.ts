import { Session, type Debugger, type Runtime } from "node:inspector";
import type { LateFaultMessage, RawFrame } from "../../protocol/worker-protocol";
import { withinPlusCpuWait } from "./cpu-wait";
import { PROBE_NAME } from "./frames";

/** What the main thread's probe returns. It runs on top of whatever the main thread is doing. */
export interface Sample {
  running: boolean;
  frames: RawFrame[];
  /** The job's step that these are of. */
  step?: string;
  /** The running job whose code is on the stack, if it is another than the one asked about. */
  otherJob?: { id: string; seq: number };
  /** Set if the code on the stack was left running by a job that has ended. */
  late?: LateFaultMessage;
}

const MAX_STEPS = 200;

/** The watchdog's way into the main thread. It opens no port. */
export class MainThread {
  private readonly session = new Session();

  constructor() {
    this.session.connectToMainThread();
  }

  close(): void {
    this.session.disconnect();
  }

  /** Interrupts JavaScript at once, but has to wait for a native call to return. */
  async sample(seq: number): Promise<Sample | undefined> {
    const expression = `globalThis[Symbol.for("${PROBE_NAME}")](${seq})`;
    const reply = await this.ask<Runtime.EvaluateReturnType>("Runtime.evaluate", {
      expression,
      returnByValue: true,
    });
    return reply.result.value as Sample | undefined;
  }

  /** A loop that only awaits microtasks is interrupted between them, on an empty stack, so step into it. */
  async stepToFile(file: string, timeoutMs: number): Promise<RawFrame[]> {
    const urls = new Map<string, string>();
    const toFrame = ({ functionName, location }: Debugger.CallFrame): RawFrame => ({
      function: functionName,
      file: urls.get(location.scriptId) ?? "",
      line: location.lineNumber + 1,
      column: (location.columnNumber ?? 0) + 1,
    });
    this.session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
    const found = new Promise<RawFrame[]>((resolve) => {
      let steps = 0;
      this.session.on("Debugger.paused", ({ params }) => {
        const frames = params.callFrames.map(toFrame);
        if (frames.some((frame) => frame.file === file) || ++steps > MAX_STEPS) resolve(frames);
        else this.session.post("Debugger.stepInto");
      });
    });
    this.session.post("Debugger.enable");
    this.session.post("Debugger.pause");
    const frames = await withinPlusCpuWait(timeoutMs, found);
    this.session.post("Debugger.disable");
    return frames ?? [];
  }

  private ask<Reply>(method: string, params: object): Promise<Reply> {
    return new Promise((resolve, reject) => {
      this.session.post(method, params, (error, reply) => (error ? reject(error) : resolve(reply as Reply)));
    });
  }
}
