import type { Feature } from "../../runtime/feature";

export const hold = {
  commands: () => import("./commands"),
  routes: () => import("./routes"),
} satisfies Feature;
