import type { Feature } from "../../runtime/feature";

export const hold = {
  name: "hold",
  commands: () => import("./commands"),
  routes: () => import("./routes"),
} satisfies Feature;
