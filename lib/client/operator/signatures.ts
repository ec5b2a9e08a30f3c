import { operatedRoutes } from "../../features/operated";
import type { Signed } from "../../model/api/signature";
import { bulkRoutes } from "../../server/bulk/routes";
import type { OPERATOR_ROUTES } from "./route-names";

type Offered<Route extends Signed> = Extract<Route["signature"], { name: (typeof OPERATOR_ROUTES)[number] }>;

declare function offeredOf<Route extends Signed>(routes: Route[]): Offered<Route>;

/**
 * Import this as a type alone. Its type is left to be inferred, so that the published declarations spell out each
 * signature. Any annotation would name the routes, and bring all the server's types along.
 */
export const offered = offeredOf([...operatedRoutes, ...bulkRoutes]);
