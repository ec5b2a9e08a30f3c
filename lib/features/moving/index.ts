import type { Feature } from "../../runtime/feature";

export const moving = {
  commands: () => import("./commands"),
} satisfies Feature;
