import { calendarSchema } from "./model/calendar";
import { sharedScheduleSchema } from "./model/shared-schedule";

export const namedSchemas = { Calendar: calendarSchema, SharedSchedule: sharedScheduleSchema };
