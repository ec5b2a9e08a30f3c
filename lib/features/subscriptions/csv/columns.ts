import {
  declarationOf,
  DESTINATION_OPTIONS,
  DESTINATION_TYPES,
  destinationTarget,
  destinationTexts,
  isTargetField,
  optionsOf,
  type Destination,
} from "../../../destinations/model";
import { durationText } from "../../../model/duration";
import { messageOf } from "../../../model/errors";
import { hostOnly } from "../../../model/masking/mask-url";
import type { Redactor } from "../../../model/masking/redactor";
import { pick } from "../../../model/pick";
import { toJsonText } from "../../../model/text/json-text";
import { readJson } from "../../../model/text/typed-input";
import { newScheduleFaults } from "../model/cron/cron";
import { SUBSCRIPTION_DEFAULTS, subscriptionPatchSchema, type SubscriptionPatch } from "../model/input";
import type { Settings } from "../saving/stored-subscription";
import { readDate, readSpan } from "./read-times";

/** An import also takes `secret`, which is never given out. An export's stamp depends on this order. */
export const EXPORTED_COLUMNS = [
  "name",
  "cron",
  "timezone",
  "task",
  "params",
  "type",
  "to",
  "subject",
  "catchUp",
  "skipOverlap",
  "spread",
  "deadline",
  "paused",
  "secretEnv",
  "format",
  "skipEmpty",
  "forEach",
  "schedule",
  "calendar",
  "onHoliday",
  "startAt",
  "endAt",
  "owner",
  ...DESTINATION_OPTIONS.filter((option): boolean => option !== "subject"),
] as const;
export const COLUMNS = [...EXPORTED_COLUMNS, "exportStamp", "secret"] as const;
export type ExportedColumn = (typeof EXPORTED_COLUMNS)[number];
export type ExportedCells = Record<ExportedColumn, string>;
export type Column = (typeof COLUMNS)[number];
export type Cells = Partial<Record<Column, string>>;

const REQUIRED = ["name", "cron", "task", "type", "to"] as const;

/** A row that follows a shared schedule may leave these empty. */
const OF_SCHEDULE: readonly Column[] = ["cron", "timezone"];

/** The task's name, or JSON if there is more to it. */
function forEachText(forEach: Settings["forEach"], redactor: Redactor | undefined): string {
  if (!forEach) return "";
  const { task } = forEach;
  const json = JSON.stringify(forEach);
  if (json === JSON.stringify({ task }) && !task.startsWith("{")) return task;
  return redactor?.data(json) ?? json;
}

export function toCells(settings: Omit<Settings, "secret">, redactor?: Redactor): ExportedCells {
  return {
    ...pick(settings, ["name", "cron", "timezone", "task", "format", "onHoliday"]),
    params: redactor?.data(settings.params) ?? settings.params,
    type: settings.destination?.type ?? "",
    ...destinationTexts(settings.destination),
    catchUp: settings.catchUp,
    skipOverlap: String(settings.skipOverlap),
    spread: durationText(settings.spread),
    deadline: durationText(settings.deadline),
    paused: String(settings.paused),
    secretEnv: settings.secretEnv ?? "",
    skipEmpty: String(settings.skipEmpty),
    forEach: forEachText(settings.forEach, redactor),
    schedule: settings.schedule ?? "",
    calendar: settings.calendar ?? "",
    startAt: settings.startAt ?? "",
    endAt: settings.endAt ?? "",
    owner: settings.owner ?? "",
  };
}

/** What is no boolean is passed on as it is, for the schema to refuse. */
export function readBoolean(cell: string): unknown {
  if (/^(true|yes|y|1)$/i.test(cell)) return true;
  return /^(false|no|n|0)$/i.test(cell) ? false : cell;
}

function readParams(cell: string): unknown {
  const params = readJson(cell);
  toJsonText(params, "it", true);
  return params;
}

const READERS: Record<keyof typeof SUBSCRIPTION_DEFAULTS, (cell: string) => unknown> = {
  timezone: (cell) => cell,
  params: readParams,
  catchUp: (cell) => cell.toLowerCase(),
  skipOverlap: readBoolean,
  spread: readSpan,
  deadline: readSpan,
  paused: readBoolean,
  format: (cell) => cell.toLowerCase(),
  skipEmpty: readBoolean,
  forEach: (cell) => (cell.startsWith("{") ? readJson(cell) : { task: cell }),
  schedule: (cell) => cell,
  calendar: (cell) => cell,
  onHoliday: (cell) => cell.toLowerCase(),
  startAt: readDate,
  endAt: readDate,
  owner: (cell) => cell,
};

/** The cells laid over the stored destination. What reads the same as before keeps its stored form. */
function readDestination(cells: Cells, stored: Destination | null): unknown {
  const named = cells.type?.toLowerCase() ?? stored?.type;
  const type = DESTINATION_TYPES.find((each) => each === named);
  if (!type) return { type: named };
  const declaration = declarationOf(type);
  const kept: Record<string, unknown> = stored?.type === type ? stored : {};
  const [field, target] = [declaration.target.name, destinationTarget(stored)];
  const to = cells.to ?? target;
  // A viewer's export has a URL's host alone.
  const given: Record<string, unknown> = {
    type,
    [field]: (to === target || to === hostOnly(target) ? kept[field] : undefined) ?? to,
  };
  for (const option of optionsOf(declaration)) {
    const cell = cells[option];
    given[option] =
      cell === undefined || cell === [kept[option] ?? ""].flat().join(", ")
        ? kept[option]
        : cell || undefined;
  }
  if (!("secret" in declaration.schema.shape)) return given;
  return { ...given, secret: cells.secretEnv ? { env: cells.secretEnv } : cells.secret || undefined };
}

function columnAt([field, part]: readonly PropertyKey[], cells: Cells): Column {
  if (field !== "destination") return field as Column;
  if (part === "secret" && cells.secretEnv) return "secretEnv";
  return isTargetField(part) ? "to" : ((part ?? "type") as Column);
}

/** An absent column keeps the stored value. An empty cell takes the default, but an empty `secret` or `secretEnv` keeps the secret. */
export function fromCells(
  row: Cells,
  stored: Settings | undefined,
): { patch?: SubscriptionPatch; faults: Map<Column, string> } {
  const faults = new Map<Column, string>();
  const cells = { ...row };
  const follows = Boolean(cells.schedule ?? stored?.schedule);
  const hasRows = Boolean(cells.forEach ?? stored?.forEach);
  for (const column of OF_SCHEDULE) if (follows && cells[column] === "") delete cells[column];
  for (const column of REQUIRED) {
    if ((follows && column === "cron") || (hasRows && column === "to")) continue;
    if (cells[column] === "") faults.set(column, "is empty");
    else if (cells[column] === undefined && !stored)
      faults.set(column, "is missing, and a new subscription needs it");
  }
  if (cells.secret && cells.secretEnv)
    faults.set("secret", "is given beside secretEnv. Empty one of the two");
  const { name, task } = cells;
  const cron = cells.cron === stored?.cron ? cells.cron : cells.cron?.replace(/\s+/g, " ");
  const schedule = { cron: cron || undefined, timezone: cells.timezone || undefined };
  for (const [column, message] of Object.entries(newScheduleFaults(schedule, stored)))
    faults.set(column as Column, message);
  const destination = readDestination(cells, stored?.destination ?? null);
  const given: Record<string, unknown> = { name, cron, task, destination };
  for (const column of Object.keys(READERS) as (keyof typeof READERS)[]) {
    const cell = cells[column];
    try {
      // Stored params stay as they were written, even where reading them again would change them.
      if (cell !== undefined && !(column === "params" && cell === stored?.params))
        given[column] = cell === "" ? SUBSCRIPTION_DEFAULTS[column] : READERS[column](cell);
    } catch (error) {
      faults.set(column, messageOf(error));
    }
  }
  const parsed = subscriptionPatchSchema.safeParse(given);
  for (const { path, message } of parsed.error?.issues ?? []) {
    const column = columnAt(path, cells);
    if (!faults.has(column)) faults.set(column, message);
  }
  return { patch: faults.size ? undefined : parsed.data, faults };
}
