import type { WorkerContext } from "../../../engine/worker/worker-part";
import { messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { isContinuation } from "../../../model/jobs/turn";
import { LIMITS } from "../../../model/limits";
import { maskError } from "../../../model/masking/mask-error";
import { asRows, isRows, type Rows } from "../../../model/rows";
import { formatBytes } from "../../../model/text/bytes";
import { counted } from "../../../model/text/words";
import type { Preview } from "../model/api";
import { PREVIEW_MS } from "../model/config";
import { runReport } from "../run/run-report";
import { runSaved } from "../run/saved-report";
import { ReportError } from "../run/sql-fault";
import { answerConsole } from "./ask-worker";
import type { PreviewRequest, Reply } from "./request";

/** How long a save waits for a first row. What a slower query does wrong is refused when it runs. */
const FIRST_ROW_MS = 3000;

const NO_ROWS: Preview = { columns: [], rows: [], more: false };

async function collect({ columns, batches }: Rows, limit: number): Promise<Preview> {
  const rows: Preview["rows"] = [];
  let size = 0;
  for await (const batch of batches) {
    for (const row of batch) {
      if (rows.length === limit) return { columns, rows, more: true };
      size += row.reduce((sum, cell) => sum + 3 + (cell?.length ?? 1), 0);
      rows.push(row);
      if (size > LIMITS.requestBytes) {
        const most = formatBytes(LIMITS.requestBytes);
        throw new ReportError(
          "run",
          `Its first ${counted(rows.length, "row")} pass the ${most} that a preview can hold`,
        );
      }
    }
  }
  return { columns, rows, more: false };
}

function toRows(result: unknown, task: string): Rows {
  if (isRows(result)) return result;
  if (Array.isArray(result ?? [])) return asRows(Array.isArray(result) ? result : []);
  const what = isContinuation(result) ? "goes on in a later turn" : "returns a file or an object";
  throw new ReportError("run", `Task ${task} ${what}, so it has no rows to show`);
}

async function run(request: PreviewRequest, ctx: JobContext, worker: WorkerContext): Promise<Preview> {
  const { params, dueAt, scheduledFor = dueAt, timezone, limit } = request;
  ctx.delivery = { id: "0", dueAt, scheduledFor, timezone };
  const options = { limit: limit + 1, timeoutMs: PREVIEW_MS };
  if ("task" in request)
    return collect(toRows(await runReport(request.task, params, ctx, worker, options), request.task), limit);
  if (!request.trial)
    return collect(await runSaved(request.draft, params, ctx, worker.config, options), limit);
  try {
    await runSaved(request.draft, params, ctx, worker.config, {
      limit,
      timeoutMs: PREVIEW_MS,
      firstFetchMs: FIRST_ROW_MS,
      partial: true,
    });
  } catch (error) {
    if (!(error instanceof ReportError) || error.about === "sql" || error.about === "off") throw error;
  }
  return NO_ROWS;
}

function toRefusal(error: unknown): Reply<never> {
  if (!(error instanceof ReportError)) return { code: "rejected", message: maskError(messageOf(error)) };
  const { about, message } = error;
  if (about === "sql") return { code: "invalid", message: `sql: ${message}` };
  return { code: about === "off" ? "conflict" : "invalid", message };
}

/** The job completes even if the report fails, since that is its answer and nothing for an operator to mend. */
export function runPreviewJob(payload: unknown, ctx: JobContext, worker: WorkerContext): Promise<void> {
  return answerConsole(payload, ctx, (request: PreviewRequest) =>
    run(request, ctx, worker).then((answer) => ({ answer }), toRefusal),
  );
}
