import { setImmediate } from "node:timers/promises";
import type { Sql } from "../../../../db/connection";
import { isDeliveryError } from "../../../destinations/delivery-error";
import { addressesOf } from "../../../destinations/email/compose-mail";
import { destinationTarget, reachOf, type Destination } from "../../../destinations/model";
import type { Reach } from "../../../destinations/model/declaration";
import { fillPath, type Filling } from "../../../destinations/placeholders";
import { messageOf, SignalboxError } from "../../../model/errors";
import { rowsOf } from "../../../model/rows";
import { previewRows, readTraits, type TaskTraits } from "../../reports";
import { inSteps } from "../csv/in-steps";
import { MOST_ROWS, type DryRun, type DryRunQuery } from "../model/for-each";
import { reachFault, readBounds, type Bounds } from "../recipients/check-recipients";
import type { Settings } from "../saving/stored-subscription";
import { scheduledFor } from "../scheduling/scheduled-for";
import { copiedOnAll, forEachFault } from "./check-settings";
import { judgeRows, type JudgedList, type JudgedRow, type RowSettings } from "./judge-rows";
import { withoutTo } from "./name-row";
import { LIST_BYTES_LIMIT, listTooLong, readList } from "./read-list";
import { rowDestination } from "./row-destination";

type Judged = Omit<RowSettings, keyof TaskTraits>;

function toJudged(settings: Settings): Judged {
  const { task, params, forEach, destination, secret, secretEnv } = settings;
  if (!forEach) throw new SignalboxError("invalid", "forEach: is needed, since a dry run shows its rows");
  if (!destination) throw new SignalboxError("invalid", "destination: is missing");
  const fault = forEachFault(settings);
  if (fault) throw new SignalboxError("invalid", fault);
  return { task, params, forEach, destination, signed: (secret ?? secretEnv) !== null };
}

/** Has a worker run the list, and judges it as an occurrence would. It throws a `deliveryError` if all of it fails. */
async function previewList(
  sql: Sql,
  settings: Settings,
  dueAt: Date,
  signal?: AbortSignal,
): Promise<JudgedList> {
  const judged = toJudged(settings);
  const due = { dueAt, scheduledFor: await scheduledFor(sql, settings, dueAt), timezone: settings.timezone };
  const request = { ...judged.forEach, ...due, limit: MOST_ROWS + 1 };
  const { columns, rows, more } = await previewRows(sql, request, signal);
  const list = await readList(rowsOf(columns, [rows]));
  if (more) throw listTooLong(LIST_BYTES_LIMIT);
  return judgeRows(list, { ...judged, ...(await readTraits(sql, judged.task)) });
}

/** Where a row would go, and why its send would be refused there, as far as that is known before it. */
function routeOf(destination: Destination, filling: Filling, bounds: Bounds): { to: string; fault?: string } {
  let [to, reach] = [destinationTarget(destination), reachOf(destination)];
  if ("path" in destination) to = fillPath(destination.path, filling);
  if (destination.type === "email") {
    try {
      const { cc, bcc } = addressesOf(destination, filling);
      const copies = [...cc, ...bcc].map(({ address }): Reach => ({
        field: "cc",
        kind: "address",
        name: address,
      }));
      reach = [...reach, ...copies];
      if (copies.length > 0) to += `; copies: ${copies.map(({ name }) => name).join(", ")}`;
    } catch (error) {
      return { to, fault: messageOf(error) };
    }
  }
  return { to, fault: reach.map((each) => reachFault(each, bounds)).find(Boolean) };
}

/** Who would get what. It runs the list, but renders and sends nothing. */
export async function dryRun(
  sql: Sql,
  settings: Settings,
  { dueAt = new Date(), limit }: DryRunQuery,
  signal?: AbortSignal,
): Promise<DryRun> {
  const { destination, signed, params } = toJudged(settings);
  const result: DryRun = {
    dueAt: dueAt.toISOString(),
    problem: null,
    total: 0,
    good: 0,
    bad: 0,
    reports: 0,
    columns: [],
    copiedOnAll: copiedOnAll(destination),
    rows: [],
    badRows: [],
  };
  let list: JudgedList;
  try {
    list = await previewList(sql, settings, dueAt, signal);
  } catch (error) {
    if (isDeliveryError(error)) return { ...result, problem: error.message };
    throw error;
  }

  const [bounds, base, reports] = [await readBounds(sql), JSON.parse(params) as object, new Set<string>()];
  const { name, timezone } = settings;
  function add(row: JudgedRow): void {
    const filling = { id: "{id}", filename: "{filename}", name, dueAt, timezone, row: row.values };
    const { to, fault } = row.fault
      ? { to: row.to, fault: row.fault }
      : routeOf(rowDestination(destination, row.to, signed), filling, bounds);
    const shown = { number: row.number, values: withoutTo(row.values), recipient: to || null };
    if (fault) {
      if (++result.bad <= limit) result.badRows.push({ ...shown, error: fault });
      return;
    }
    reports.add(JSON.stringify({ ...row.params, to: null }));
    if (++result.good <= limit) result.rows.push({ ...shown, params: { ...base, ...row.params } });
  }
  for (const step of inSteps(list.rows)) {
    step.forEach(add);
    await setImmediate();
  }
  return { ...result, total: list.rows.length, reports: reports.size, columns: list.columns };
}
