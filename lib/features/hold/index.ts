import type { Feature } from "../../runtime/feature";

export const hold = {
  name: "hold",
  routes: () => import("./routes"),
} satisfies Feature;
