import type { Feature } from "../../runtime/feature";

export const fanOut = {
  name: "fan-out",
  routes: () => import("./routes"),
} satisfies Feature;

export { startAdvancing, startFanOutExpiry } from "./fan-out-chores";
export { readResults } from "./read-results";
export { rerunItems, resumeFanOut } from "./rerun-targets";
export { restartItems } from "./restart-items";
export { stageFanOut } from "./stage-fan-out";
