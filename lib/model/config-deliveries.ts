import { z } from "zod";
import { nameSchema, strictObject } from "./validate";

export const scheduleSchema = strictObject({
  name: nameSchema,
  cron: z.string(),
  timezone: z.string().default("UTC"),
  task: nameSchema,
  payload: z.json().default({}),
});
export type ScheduleDefinition = z.output<typeof scheduleSchema>;

export const deliveriesSchema = strictObject({
  webhook: strictObject({ allowHosts: z.array(z.string()).default([]) }).prefault({}),
});
export type DeliverySettings = z.output<typeof deliveriesSchema>;
