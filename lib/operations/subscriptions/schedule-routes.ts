import { forecastSchema, previewQuerySchema, previewSchema } from "../../model/api/subscriptions";
import { nextOccurrences } from "../../model/cron";
import { describeCron } from "../../subscriptions/describe-schedule";
import { readForecast } from "../../subscriptions/forecast";
import { databaseTime } from "../../subscriptions/record-occurrences";
import { route, type Route } from "../route";

export const scheduleRoutes: Route[] = [
  route({
    method: "GET",
    path: "/schedules/preview",
    summary: "Describe a cron expression and list its next times",
    role: "viewer",
    query: previewQuerySchema,
    reply: previewSchema,
    async handle({ sql, query }) {
      const next = nextOccurrences(query, query.after ?? (await databaseTime(sql)), query.count);
      return { description: describeCron(query.cron), next: next.map((at) => at.toISOString()) };
    },
  }),
  route({
    method: "GET",
    path: "/schedules/forecast",
    summary: "Forecast when deliveries fall due",
    role: "viewer",
    reply: forecastSchema,
    handle: async ({ sql }) => readForecast(sql, await databaseTime(sql)),
  }),
];
