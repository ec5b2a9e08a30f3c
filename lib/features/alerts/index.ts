import type { Feature } from "../../runtime/feature";

export const alerts = {
  consoleService: () => import("./console"),
  checks: () => import("./checks"),
  routes: () => import("./routes"),
  node: () => import("./node"),
  findingListener: () => import("./queue-alerts"),
  findingTimeline: () => import("./timeline"),
  release: () => import("./release"),
} satisfies Feature;

export const loadNotices = (): Promise<typeof import("./sending/notices")> => import("./sending/notices");
