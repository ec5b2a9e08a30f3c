import * as z from "zod";
import { route } from "../../../server/route";
import { changeReceiptSchema, changeRequestSchema, nameParamsSchema } from "../model/change";
import {
  sharedScheduleEditSchema,
  sharedScheduleInputSchema,
  sharedScheduleSchema,
} from "../model/shared-schedule";
import {
  createSharedSchedule,
  deleteSharedSchedule,
  editSharedSchedule,
  switchSharedSchedule,
} from "./change-shared";
import { getSharedSchedule, listSharedSchedules } from "./read-shared";

export const sharedScheduleRoutes = [
  route({
    method: "GET",
    path: "/shared-schedules",
    summary: "List the shared schedules",
    role: "viewer",
    analysts: true,
    reply: z.object({ items: z.array(sharedScheduleSchema) }),
    handle: async ({ sql }) => ({ items: await listSharedSchedules(sql) }),
  }),
  route({
    method: "GET",
    path: "/shared-schedules/:name",
    summary: "Read a shared schedule",
    role: "viewer",
    analysts: true,
    params: nameParamsSchema,
    reply: sharedScheduleSchema,
    handle: ({ sql, params }) => getSharedSchedule(sql, params.name),
  }),
  route({
    method: "POST",
    path: "/shared-schedules",
    summary: "Create a shared schedule",
    role: "operator",
    audit: "shared-schedule.create",
    body: sharedScheduleInputSchema,
    reply: sharedScheduleSchema,
    status: 201,
    handle: createSharedSchedule,
  }),
  route({
    method: "PATCH",
    path: "/shared-schedules/:name",
    summary: "Change a shared schedule, and move its subscriptions",
    role: "operator",
    audit: "shared-schedule.update",
    params: nameParamsSchema,
    body: sharedScheduleEditSchema,
    reply: changeReceiptSchema,
    handle: editSharedSchedule,
  }),
  ...(["pause", "resume"] as const).map((verb) =>
    route({
      method: "POST",
      path: `/shared-schedules/:name/${verb}`,
      summary: `${verb === "pause" ? "Pause" : "Resume"} a shared schedule and its subscriptions`,
      role: "operator",
      audit: `shared-schedule.${verb}`,
      params: nameParamsSchema,
      body: changeRequestSchema,
      reply: changeReceiptSchema,
      handle: (call) => switchSharedSchedule(call, verb),
    }),
  ),
  route({
    method: "DELETE",
    path: "/shared-schedules/:name",
    summary: "Delete a shared schedule that nothing uses",
    role: "operator",
    audit: "shared-schedule.delete",
    params: nameParamsSchema,
    handle: deleteSharedSchedule,
  }),
];
