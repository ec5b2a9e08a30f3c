import type { Feature } from "../../runtime/feature";

export const metrics = {
  name: "metrics",
  routes: () => import("./routes"),
} satisfies Feature;
