import { jobActionRoutes } from "./action-routes";
import { callbackRoutes } from "./callback-routes";
import { jobReadRoutes } from "./read-routes";
import { transactionRoutes } from "./transactions/routes";

export const routes = [...jobReadRoutes, ...jobActionRoutes, ...callbackRoutes, ...transactionRoutes];
