import type { Feature } from "../../runtime/feature";

export const metrics = {
  routes: () => import("./routes"),
} satisfies Feature;
