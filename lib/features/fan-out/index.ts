import type { Feature } from "../../runtime/feature";

export const fanOut = {
  routes: () => import("./routes"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  reruns: () => import("./reruns"),
} satisfies Feature;

export { fanOutOwner } from "./owner";
export { readResults } from "./read-results";
export { rerunItems, resumeFanOut } from "./rerun-targets";
export { restartItems } from "./restart-items";
