import { hostname } from "node:os";
import type { ConsoleService } from "../../server/call-context";
import { startAlerts } from "./api/start-alerts";

export const consoleService: ConsoleService = {
  start: (options) =>
    startAlerts({ ...options, process: `the console on ${hostname()} (pid ${process.pid})` }),
};
