import type { Feature } from "../../runtime/feature";

export const overview = {
  name: "overview",
  routes: () => import("./routes"),
} satisfies Feature;
