import type { Feature } from "../../runtime/feature";

export const fanOut = {
  name: "fan-out",
  owns: { marks: { itemOf: true, waitsFor: "work-items" }, hooks: () => import("./job-hooks") },
  routes: () => import("./routes"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  reruns: () => import("./reruns"),
} satisfies Feature;

export { readResults } from "./read-results";
export { rerunItems, resumeFanOut } from "./rerun-targets";
export { restartItems } from "./restart-items";
