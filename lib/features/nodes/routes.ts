import { nameParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { changeControls } from "../../server/change-controls";
import { findNamed } from "../../server/find-named";
import { pageByName } from "../../server/paging";
import { route } from "../../server/route";
import { controlNode, NODE_ACTIONS } from "./control-node";
import { nodeSchema, poolPatchSchema, poolSchema } from "./model/nodes";
import { getPools } from "./pools";
import { getNodes } from "./read-nodes";

export const routes = [
  route({
    method: "GET",
    path: "/nodes",
    summary: "List nodes with their workers",
    description: "Lost nodes are included.",
    role: "viewer",
    query: shortListQuerySchema,
    reply: pageOf(nodeSchema),
    handle: async ({ sql, query }) => pageByName(await getNodes(sql), query),
  }),
  ...NODE_ACTIONS.map((action) =>
    route({
      method: "POST",
      path: `/nodes/:name/${action}`,
      summary: `Tell a node to ${action}`,
      role: "operator",
      audit: `node.${action}`,
      params: nameParamsSchema,
      reply: nodeSchema,
      handle: (call) => controlNode(call, call.params.name, action),
    }),
  ),
  route({
    method: "GET",
    path: "/pools",
    summary: "List pools",
    role: "viewer",
    query: shortListQuerySchema,
    reply: pageOf(poolSchema),
    handle: async ({ sql, query }) => pageByName(await getPools(sql), query),
  }),
  route({
    method: "PATCH",
    path: "/pools/:name",
    summary: "Resize a pool",
    role: "operator",
    audit: "pool.resize",
    params: nameParamsSchema,
    body: poolPatchSchema,
    reply: poolSchema,
    async handle(call) {
      await changeControls(call, "pool", call.params.name);
      return findNamed("pool", call.params.name, await getPools(call.sql));
    },
  }),
];
