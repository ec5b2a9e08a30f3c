import type { Feature } from "../../runtime/feature";

export const alerts = {
  name: "alerts",
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
} satisfies Feature;

export { startAlerts } from "./api/start-alerts";
export { queueAlerts, queueMissedOpenings } from "./queue-alerts";
export { publishAlerts } from "./stored-settings";
