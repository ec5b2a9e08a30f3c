import type * as z from "zod";
import type { ConfigPart } from "../model/config/config";
import { engineKeys } from "../model/config/keys";
import type { AnyTask } from "../model/jobs/task";
import { strictObject } from "../model/validate";
import { alertsConfig } from "./alerts/model/config";
import { calendarsConfig } from "./calendars/model/config";
import { eventsConfig } from "./events/model/config";
import { expectationsConfig } from "./expectations/model/config";
import { findingsConfig } from "./findings/model/config";
import { reportsConfig } from "./reports/model/config";
import { httpTasksConfig } from "./http-tasks/model";
import { rulesConfig } from "./rules/model/config";
import { stepsConfig } from "./steps/model/config";
import { subscriptionsConfig } from "./subscriptions/model/config";
import { syncRulesConfig } from "./sync-rules/model/config";

/** Each feature's `ConfigPart`. This list is apart from index.ts, since the published type `Config` is made of it. */
export const configParts = [
  calendarsConfig,
  eventsConfig,
  expectationsConfig,
  findingsConfig,
  reportsConfig,
  httpTasksConfig,
  rulesConfig,
  stepsConfig,
  subscriptionsConfig,
  syncRulesConfig,
  alertsConfig,
] as const;

/** One member of all the parts, as one shape. */
export type Merged<Member extends string, Parts = typeof configParts> = Parts extends readonly [
  infer First,
  ...infer Rest,
]
  ? (First extends Record<Member, infer Shape> ? Shape : unknown) & Merged<Member, Rest>
  : unknown;

const featureKeys: Merged<"keys"> & Merged<"settings"> = Object.assign(
  {},
  ...configParts.flatMap((part: ConfigPart) => [part.keys, part.settings]),
);

export const fieldsSchema = strictObject({ ...engineKeys, ...featureKeys });

/** What the user writes. */
export type ConfigInput = Omit<z.input<typeof fieldsSchema>, "tasks"> & { tasks?: readonly AnyTask[] };
