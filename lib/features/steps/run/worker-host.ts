import { askNode } from "../../../engine/worker/ask-node";
import { Context } from "../../../engine/worker/context";
import { runAs } from "../../../engine/worker/origin";
import { tellNode } from "../../../engine/worker/tell-node";
import type { JobContext } from "../../../model/jobs/task";
import { RECHECK_MS, type Journal } from "../model/journal";
import type { Request } from "../model/request";
import { commitOn } from "./in-transaction";
import { transactionOfStep } from "./inside-step";
import type { Host } from "./run-state";

const feature = "steps";

/** The jobs that have parked within the last second. They are told of together. */
let justParked: string[] | undefined;

function noteParked(jobId: string): void {
  if (justParked) return void justParked.push(jobId);
  const jobIds = (justParked = [jobId]);
  const body: Request = { op: "quiet", jobIds };
  runAs(undefined, () => {
    setTimeout(() => (justParked = undefined), 1000).unref();
    setTimeout(() => tellNode({ type: "request", feature, seq: -1, body }), RECHECK_MS / 2).unref();
  });
}

/** The node writes the steps of all its workers, many to a statement. So a plain step needs no connection of its own. */
function journalInNode(seq: number, ctx: JobContext, undoes: string | undefined): Journal {
  const ask = <Reply>(body: Request): Promise<Reply> => askNode(feature, seq, body);
  const tell = (body: Request): void => tellNode({ type: "request", feature, seq, body });
  return {
    open: () => ask({ op: "open", undoes, context: { resumed: ctx.resumed, delivery: ctx.delivery } }),
    read: (settled) => ask({ op: "read", settled }),
    started: (start, timeoutMs) => tell({ op: "started", start, timeoutMs }),
    save: (ended) => ask({ op: "save", ended }),
    committed: ({ name, tries }) => tell({ op: "committed", name, tries }),
    begin: (waits) => ask({ op: "begin", waits }),
    collect: (names) => ask({ op: "collect", names }),
    mark: (marks) => ask({ op: "mark", marks }),
    late: (afterMs) => tell({ op: "late", jobId: ctx.job.id, afterMs }),
    parked: () => noteParked(ctx.job.id),
  };
}

/** `undoes` is the job whose steps an undo works on. */
export function workerHost(ctx: JobContext, undoes?: string): Host {
  const attempt = Context.attemptOf(ctx);
  attempt.transactionInForce = transactionOfStep;
  return {
    task: attempt.order.task,
    journal: journalInNode(attempt.order.seq, ctx, undoes),
    commit: commitOn(() => attempt.sql),
    asStep: (name, code, work) => attempt.asStep(name, code, work),
    abandonHandler: () => attempt.abandonHandler(),
    get signal() {
      return attempt.signal;
    },
    get isBusy() {
      return attempt.isBusy;
    },
    get isRetiring() {
      return attempt.isRetiring;
    },
    get aborted() {
      return attempt.aborted;
    },
  };
}
