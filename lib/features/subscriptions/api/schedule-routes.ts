import { route } from "../../../server/route";
import { forecastSchema, previewQuerySchema, previewSchema } from "../model/subscriptions";
import { readForecast } from "../scheduling/forecast";
import { previewSchedule } from "../scheduling/preview-schedule";
import { databaseTime } from "../scheduling/record-occurrences";

export const scheduleRoutes = [
  route({
    method: "GET",
    path: "/schedules/preview",
    summary: "Describe a schedule and list its next times",
    role: "viewer",
    analysts: true,
    query: previewQuerySchema,
    reply: previewSchema,
    handle: ({ sql, query }) => previewSchedule(sql, query),
  }),
  route({
    method: "GET",
    path: "/schedules/forecast",
    summary: "Forecast when deliveries fall due",
    description: "It counts the coming week's runs, and finds their peaks.",
    role: "viewer",
    analysts: true,
    reply: forecastSchema,
    handle: async ({ sql }) => readForecast(sql, await databaseTime(sql)),
  }),
];
