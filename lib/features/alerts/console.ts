import { hostname } from "node:os";
import type { ConsoleService } from "../../server/call-context";
import { startAlerts } from "./sending/sender";

export const consoleService: ConsoleService = {
  start: (options) => startAlerts(options, `the console on ${hostname()} (pid ${process.pid})`),
};
