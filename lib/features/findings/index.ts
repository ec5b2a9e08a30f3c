import type { Feature } from "../../runtime/feature";

export const findings = {
  name: "findings",
  consoleService: () => import("./console"),
  changeSignals: () => import("./console"),
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
  node: () => import("./node"),
} satisfies Feature;

export { applyRemedy } from "./api/apply-remedy";
export { withoutErrorHash } from "./group-failures";
export type { FindingEvent } from "./listeners";
export { lookUnwatched, type Sighting } from "./look-unwatched";
export { maskFinding } from "./mask-finding";
export { readOpenFindings, toFinding, type StoredFinding } from "./stored-finding";
export { listed } from "./words";
