/**
 * The source of a config for tests of deliveries. Its task `report` counts its runs in the table `render`, and its
 * params steer it: `csv`, `fail` (with the error's fields in `as`), `hang`, `returns`.
 */
export function reportConfig(deliveries: object = {}, more: object = {}): string {
  const settings = {
    lease: "5s",
    shutdownGrace: 0,
    pools: { default: { workers: 2, burst: 0 } },
    deliveries: {
      webhook: { allowHosts: ["127.0.0.1"] },
      file: { root: "out" },
      retries: 2,
      backoff: 10,
      ...deliveries,
    },
    ...more,
  };
  return `export default {
    ...${JSON.stringify(settings)},
    tasks: [{
      name: "report",
      retries: 0,
      async run(params, ctx) {
        const [{ render }] = await ctx.sql\`insert into render (delivery) values (\${ctx.delivery.id}) returning id as render\`;
        if (params.fail) throw Object.assign(new Error(params.fail), params.as ?? { code: "E_OWN" });
        if (params.hang) await ctx.sleep("1h");
        if ("returns" in params) return params.returns[0];
        if (params.csv) return { filename: "sales.csv", contentType: "text/csv", body: params.csv };
        return { ...params, ...ctx.delivery, render };
      },
    }],
  };`;
}

export const RENDER_TABLE = "create table render (id serial, delivery bigint)";
