import * as z from "zod";
import { route } from "../../server/route";
import { databaseTime } from "../subscriptions";
import { createCalendar, deleteCalendar, editCalendar } from "./change-calendar";
import { readUpload } from "./ics/read-upload";
import {
  calendarEditSchema,
  calendarInputSchema,
  calendarSchema,
  icsReadingSchema,
  listedCalendarSchema,
  MOST_ICS_BYTES,
} from "./model/calendar";
import { changeReceiptSchema, nameParamsSchema } from "./model/change";
import { getCalendar, listCalendars } from "./read-calendars";
import { sharedScheduleRoutes } from "./shared-schedules/routes";

export const routes = [
  route({
    method: "GET",
    path: "/calendars",
    summary: "List the calendars",
    role: "viewer",
    analysts: true,
    reply: z.object({ items: z.array(listedCalendarSchema) }),
    handle: async ({ sql }) => ({ items: await listCalendars(sql) }),
  }),
  route({
    method: "GET",
    path: "/calendars/:name",
    summary: "Read a calendar and its holidays",
    role: "viewer",
    analysts: true,
    params: nameParamsSchema,
    reply: calendarSchema,
    handle: ({ sql, params }) => getCalendar(sql, params.name),
  }),
  route({
    method: "POST",
    path: "/calendars",
    summary: "Create a calendar",
    role: "operator",
    audit: "calendar.create",
    body: calendarInputSchema,
    reply: calendarSchema,
    status: 201,
    handle: createCalendar,
  }),
  route({
    method: "POST",
    path: "/calendars/read-ics",
    summary: "Read the holidays in an .ics file, and store nothing",
    role: "operator",
    audit: "calendar.read-ics",
    body: "bytes",
    consumes: "text/calendar",
    maxBodyBytes: MOST_ICS_BYTES,
    reply: icsReadingSchema,
    async handle({ sql, bytes, audit }) {
      audit.skip();
      return readUpload(bytes, await databaseTime(sql));
    },
  }),
  route({
    method: "PATCH",
    path: "/calendars/:name",
    summary: "Change a calendar, and reschedule what uses it",
    role: "operator",
    audit: "calendar.update",
    params: nameParamsSchema,
    body: calendarEditSchema,
    reply: changeReceiptSchema,
    handle: editCalendar,
  }),
  route({
    method: "DELETE",
    path: "/calendars/:name",
    summary: "Delete a calendar that nothing uses",
    role: "operator",
    audit: "calendar.delete",
    params: nameParamsSchema,
    handle: deleteCalendar,
  }),
  ...sharedScheduleRoutes,
];
