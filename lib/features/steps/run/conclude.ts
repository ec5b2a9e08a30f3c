import { describeError } from "../../../engine/worker/describe-error";
import { toFailure } from "../../../engine/worker/run-task";
import { Ended, type HandlerOutcome } from "../../../engine/worker/turn-control";
import { isContinuation } from "../../../model/jobs/turn";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import { RECHECK_MS, type Mark, type StepRecord } from "../model/journal";
import { InvalidStepError, rebuildError, stepsBehind } from "./step-errors";
import type { StepRun } from "./step-run";

/** For a step that is still running when the handler has gone on without it. */
const LOSER_GRACE_MS = 1000;

export type Stop = HandlerOutcome | { halted: unknown } | { parks: true };

/**
 * Lets the running steps end, so that what they have done is stored. After a throw, the next attempt or the undo needs
 * those beside it. One that the handler has gone on without is aborted, and waited for only if it may have to be undone.
 */
async function drain(run: StepRun, stop: Stop): Promise<void> {
  const endings = [...run.running].map(([call, ended]) => {
    if (call.isUnheard || (!("value" in stop) && call.promise.interest !== "lost")) return ended;
    call.abort?.(new DOMException("The handler has ended without this step", "AbortError"));
    return call.terms.undo ? ended : within(LOSER_GRACE_MS, ended);
  });
  await Promise.all([...endings, ...run.requests]);
}

async function store(run: StepRun, marks: readonly Mark[]): Promise<void> {
  const byName = new Map<string, Mark>();
  for (const mark of [...run.marks, ...marks]) byName.set(mark.name, { ...byName.get(mark.name), ...mark });
  if (byName.size > 0) await run.host.journal.mark([...byName.values()]);
}

/** The steps that have failed in this run. One is `handled` if the handler has begun another step since. */
function failures({ calls, records }: StepRun): Record<"handled" | "unhandled", StepRecord[]> {
  const lastBegun = [...calls.values()].reduce((last, call) => Math.max(last, call.beganAfter), 0);
  const failed = [...calls.keys()]
    .flatMap((name) => records.get(name) ?? [])
    .filter(({ state }) => state === "failed");
  const isHandled = ({ settled }: StepRecord): boolean => (settled ?? 0) <= lastBegun;
  return { handled: failed.filter(isHandled), unhandled: failed.filter((record) => !isHandled(record)) };
}

const escaped = ({ name }: { name: string }): Mark => ({ name, escaped: true });

/** Those whose errors a new error quotes, as in `Shipping failed: ${error.message}`. */
function quotedIn(thrown: unknown, failed: readonly StepRecord[]): string[] {
  const { message } = describeError(thrown);
  return failed.flatMap(({ name, error }) => (error?.message && message.includes(error.message) ? name : []));
}

export function refusal(fault: InvalidStepError, task: string): Ended {
  return new Ended({ error: { ...toFailure(fault, task).error, step: fault.step }, permanent: true });
}

/**
 * The next attempt tries again the steps whose errors were thrown on, and those that were not handled. If the error is of no
 * step, it may be the handler's sum of those that it has caught, so a rerun tries them too.
 */
async function fail(run: StepRun, thrown: unknown): Promise<Ended> {
  const { calls, records, host } = run;
  const { handled, unhandled } = failures(run);
  const causes = stepsBehind(thrown);
  const behind = causes.length > 0 ? causes : quotedIn(thrown, [...handled, ...unhandled]);
  const isOwn = behind.length === 0 && !(thrown instanceof InvalidStepError) && !host.aborted;
  await store(run, [
    ...behind.map((name) => escaped({ name })),
    ...unhandled.map(escaped),
    ...(isOwn ? handled : []).map((record): Mark => ({ ...escaped(record), final: true })),
  ]);
  if (thrown instanceof InvalidStepError) return refusal(thrown, host.task);

  const [step = unhandled.length === 1 ? unhandled[0]?.name : undefined] = behind;
  const own = toFailure(thrown, host.task);
  const { retryAfterMs, cutOff } = calls.get(behind[0] ?? "")?.failure ?? {};
  const isFinal = causes.length > 0 && causes.every((name) => records.get(name)?.final);
  return new Ended({
    error: { ...own.error, step },
    permanent: own.permanent || isFinal,
    retryAfterMs: own.retryAfterMs ?? retryAfterMs,
    cutOff: own.cutOff || cutOff,
  });
}

/** A try that has failed ends the attempt as failed, so that it shows in History and the findings. */
async function park(run: StepRun): Promise<Ended> {
  const { live } = run.waits;
  await store(run, run.waits.unwanted());
  const dueAt = live.reduce((first, call) => Math.min(first, call.dueAt), Infinity);
  const delayMs = run.hasQueued ? 0 : dueAt < Infinity ? Math.max(0, dueAt - monotonic()) : undefined;
  // A turn that has done nothing new may itself be a recheck.
  const recheck = run.hasMoved && (delayMs ?? Infinity) > RECHECK_MS;
  if (recheck) run.host.journal.parked?.();
  const failed = live.find((call) => call.failure);
  const error = failed && run.records.get(failed.name)?.error;
  const turn = { kind: "steps", on: run.opened.jobId, delayMs, recheck } as const;
  return new Ended({
    turn,
    ...(error && { error: { ...error, step: failed.name }, cutOff: failed.failure?.cutOff }),
  });
}

/** Ends a turn once its handler has stopped. Gives the job's result, or throws an `Ended`. */
export async function conclude(run: StepRun, stop: () => Stop): Promise<unknown> {
  await drain(run, stop());
  // A step may have halted the run meanwhile.
  const last = stop();
  if ("parks" in last) throw await park(run);
  if (!("value" in last)) throw await fail(run, "halted" in last ? last.halted : last.thrown);
  const unheard = [...run.calls.values()].find((call) => call.failure && call.isUnheard);
  if (unheard) throw await fail(run, rebuildError(run.records.get(unheard.name) as StepRecord));
  // A handler that snoozes after a step has failed means to try it again.
  await store(run, isContinuation(last.value) ? failures(run).unhandled.map(escaped) : []);
  return last.value;
}
