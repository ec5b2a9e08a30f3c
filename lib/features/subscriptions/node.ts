import type { NodePart } from "../../engine/node/node-part";
import type { ConfigData } from "../../model/config";
import { publishSchedules } from "./declared-schedules";
import { startScheduler } from "./scheduler";
import { startSubscriptionChores } from "./subscription-chores";

const scheduleNames = ({ schedules }: ConfigData): string[] => schedules.map((schedule) => schedule.name);

export const node: NodePart = {
  publish: (sql, { schedules }) => publishSchedules(sql, schedules),
  declares: (config) => ({ schedules: scheduleNames(config) }),
  chores: [
    {
      start: ({ sql, log, config }) => startScheduler(sql, scheduleNames(config), log),
      wakeOn: "schedules",
      unlessHeld: true,
    },
    {
      start: ({ sql, log, config, settings }) =>
        startSubscriptionChores(
          sql,
          scheduleNames(config),
          () => settings().engine.retention.deliveries,
          log,
        ),
      unlessHeld: true,
    },
  ],
};
