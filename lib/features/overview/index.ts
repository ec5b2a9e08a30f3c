import type { Feature } from "../../runtime/feature";

export const overview = {
  routes: () => import("./routes"),
} satisfies Feature;
