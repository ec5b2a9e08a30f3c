import { getEngineState } from "../../server/engine-state";
import { route } from "../../server/route";

export const routes = [
  route({
    method: "GET",
    path: "/metrics",
    summary: "Read the metrics, in Prometheus's text format",
    produces: "text/plain",
    role: "viewer",
    async handle({ sql, context, features }) {
      // Imported on use, since every command loads the routes.
      const { renderMetrics } = await import("./render-metrics");
      const text = await renderMetrics(sql, features, await getEngineState(sql, context));
      return new Response(text, { headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" } });
    },
  }),
];
