import { buffer } from "node:stream/consumers";
import { readRecipientLimit } from "../../../destinations/allowed-domains";
import { deliveryError, isDeliveryError } from "../../../destinations/delivery-error";
import { createSender } from "../../../destinations/email/sender";
import type { WorkerContext } from "../../../engine/worker/worker-part";
import { messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { isContinuation } from "../../../model/jobs/turn";
import { pick } from "../../../model/pick";
import { counted } from "../../../model/text/words";
import { answerConsole, loadRunning, readTraits } from "../../reports";
import { judgeRows, type JudgedRow } from "../for-each/judge-rows";
import { readList } from "../for-each/read-list";
import { watchParams } from "../for-each/render-row";
import { BAD_ROW } from "../model/for-each";
import type { ForEach } from "../model/input";
import type { TestOutcome } from "../model/test-send";
import { isInline } from "../reports/formats/html";
import type { Report } from "../reports/report";
import { reportOf } from "../reports/report-of";
import type { TestOrder } from "./order";

/** A test has no delivery. */
const NO_ID = "0";

const SKIPPED = {
  "no-rows": "The report has no rows, so a delivery would be skipped",
  "nothing-returned": "The task returned nothing, so a delivery would be skipped",
};

const fault = (cause: string, message: string): Error => deliveryError(message, { cause, permanent: true });

async function run(task: string, params: unknown, ctx: JobContext, worker: WorkerContext): Promise<unknown> {
  const result = await (await loadRunning()).runReport(task, params, ctx, worker);
  if (!isContinuation(result)) return result;
  throw fault("render-failed", `Task ${task} goes on in a later turn, which a test cannot wait for`);
}

async function chooseRow(
  order: TestOrder,
  forEach: ForEach,
  ctx: JobContext,
  worker: WorkerContext,
): Promise<JudgedRow> {
  const list = await readList(await run(forEach.task, forEach.params ?? {}, ctx, worker));
  const { rows } = await judgeRows(list, {
    ...order,
    forEach,
    ...(await readTraits(ctx.sql, order.task)),
  });
  const row = order.row === undefined ? (rows.find((each) => !each.fault) ?? rows[0]) : rows[order.row - 1];
  if (!row) throw fault("no-rows", `The list has ${counted(rows.length, "row")}`);
  return row;
}

async function render(
  order: TestOrder,
  row: JudgedRow | undefined,
  ctx: JobContext,
  worker: WorkerContext,
): Promise<Report> {
  if (row?.fault) throw fault(BAD_ROW, row.fault);
  const given: unknown = JSON.parse(order.params);
  const params: unknown = row ? { ...Object(given), ...row.params } : given;
  const refuseUnread =
    row && !order.forEach?.sameReport && watchParams(NO_ID, Object.keys(row.params), params, ctx);
  const result = await run(order.task, params, ctx, worker);
  const isReport = worker.config.tasks.some(({ name, report }) => name === order.task && report);
  const report = await reportOf(result, { ...order, isReport });
  if ("skipped" in report) throw fault(report.skipped, SKIPPED[report.skipped]);
  if (refuseUnread) await refuseUnread(report);
  return report;
}

let sender: ReturnType<typeof createSender> | undefined;

async function mail(
  order: TestOrder,
  row: JudgedRow | undefined,
  report: Report,
  ctx: JobContext,
  { config }: WorkerContext,
): Promise<void> {
  const body = Buffer.isBuffer(report.body) ? report.body : await buffer(report.body);
  const destination =
    order.destination.type === "email" ? order.destination : { type: "email" as const, to: [] };
  const outgoing = {
    ...pick(order, ["name", "timezone", "messageId"]),
    ...pick(report, ["filename", "contentType"]),
    id: NO_ID,
    subscriptionId: NO_ID,
    ofAnalyst: false,
    secret: null,
    secretEnv: null,
    accepted: null,
    refused: null,
    testTo: order.to,
    dueAt: new Date(order.dueAt),
    body,
    inline: isInline(report.format, body.length),
    row: row?.values ?? null,
    limit: await readRecipientLimit(ctx.sql),
  };
  sender ??= createSender(config.deliveries);
  const recipients = await sender.send(destination, outgoing, ctx);
  if (recipients?.error) throw recipients.error;
}

/** Makes the report as a delivery would, and mails it to the tester alone. A fault is its answer, and fails no job. */
async function runTest(order: TestOrder, ctx: JobContext, worker: WorkerContext): Promise<TestOutcome> {
  const { to, dueAt, scheduledFor, timezone, forEach } = order;
  ctx.delivery = { id: NO_ID, dueAt, scheduledFor, timezone };
  let row: JudgedRow | undefined;
  let report: Report | undefined;
  const outcome = (cause: string | null, error: string | null): TestOutcome => ({
    to,
    sent: cause === null,
    cause,
    error,
    row: row?.number ?? null,
    filename: report?.filename ?? null,
  });
  try {
    row = forEach ? await chooseRow(order, forEach, ctx, worker) : undefined;
    report = await render(order, row, ctx, worker);
    await mail(order, row, report, ctx, worker);
    return outcome(null, null);
  } catch (error) {
    return outcome(isDeliveryError(error) ? error.code : "render-failed", messageOf(error));
  }
}

export function runTestJob(payload: unknown, ctx: JobContext, worker: WorkerContext): Promise<void> {
  return answerConsole(payload, ctx, async (order: TestOrder) => ({
    answer: await runTest(order, ctx, worker),
  }));
}
