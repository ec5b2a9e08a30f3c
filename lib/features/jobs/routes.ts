import { jobActionRoutes } from "./action-routes";
import { jobReadRoutes } from "./read-routes";

export const routes = [...jobReadRoutes, ...jobActionRoutes];
