import type { drillRoutes } from "./demo/drills/routes";
import type { features } from "./features";
import type { ApiOf, Signed } from "./model/api/signature";
import type { serverRoutes } from "./server/routes";

type RoutesOf<Feature> = Feature extends {
  routes(): Promise<{ routes: readonly (infer Each extends Signed)[] }>;
}
  ? Each
  : never;

/** Every route's signature, by its method and path. It is types alone, so the console may import it. */
export type Api = ApiOf<
  (typeof serverRoutes)[number] | ReturnType<typeof drillRoutes>[number] | RoutesOf<(typeof features)[number]>
>;
