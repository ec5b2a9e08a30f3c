import { askNode } from "../../../engine/worker/ask-node";
import { Context } from "../../../engine/worker/context";
import { tellNode } from "../../../engine/worker/tell-node";
import type { JobContext } from "../../../model/jobs/task";
import type { Journal } from "../model/journal";
import type { Request } from "../model/request";
import { commitOn } from "./in-transaction";
import type { Host } from "./run-state";

const feature = "steps";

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
  };
}

/** `undoes` is the job whose steps an undo works on. */
export function workerHost(ctx: JobContext, undoes?: string): Host {
  const attempt = Context.attemptOf(ctx);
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
    get aborted() {
      return attempt.aborted;
    },
  };
}
