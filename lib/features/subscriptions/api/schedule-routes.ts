import { route } from "../../../server/route";
import { nextOccurrences } from "../model/cron/cron";
import { forecastSchema, previewQuerySchema, previewSchema } from "../model/subscriptions";
import { offsetWithin } from "../saving/stored-subscription";
import { describeCron } from "../scheduling/describe-schedule";
import { readForecast } from "../scheduling/forecast";
import { databaseTime } from "../scheduling/record-occurrences";

export const scheduleRoutes = [
  route({
    method: "GET",
    path: "/schedules/preview",
    summary: "Describe a cron expression and list its next times",
    role: "viewer",
    analysts: true,
    query: previewQuerySchema,
    reply: previewSchema,
    async handle({ sql, query }) {
      const due = nextOccurrences(query, query.after ?? (await databaseTime(sql)), query.count);
      const offset = query.name === undefined ? 0 : offsetWithin(query.spread, query.name);
      const next = due.map((at) => new Date(at.getTime() + offset).toISOString());
      return { description: describeCron(query.cron), next };
    },
  }),
  route({
    method: "GET",
    path: "/schedules/forecast",
    summary: "Forecast when deliveries fall due",
    role: "viewer",
    analysts: true,
    reply: forecastSchema,
    handle: async ({ sql }) => readForecast(sql, await databaseTime(sql)),
  }),
];
