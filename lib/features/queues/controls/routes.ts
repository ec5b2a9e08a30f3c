import { pageOf } from "../../../model/api/common";
import { route } from "../../../server/route";
import { enginePatchSchema, engineSchema, overrideSchema } from "../model/controls";
import { getEngine, patchEngine } from "./engine";
import { getOverrides } from "./overrides";

export const controlRoutes = [
  route({
    method: "GET",
    path: "/engine",
    summary: "Read the controls that span all queues",
    role: "viewer",
    reply: engineSchema,
    handle: ({ sql, context }) => getEngine(sql, context),
  }),
  route({
    method: "PATCH",
    path: "/engine",
    summary: "Change the controls that span all queues",
    role: "operator",
    audit: "engine.change",
    body: enginePatchSchema,
    reply: engineSchema,
    handle: patchEngine,
  }),
  route({
    method: "GET",
    path: "/overrides",
    summary: "List what operators have set in place of the config",
    role: "viewer",
    reply: pageOf(overrideSchema),
    handle: async ({ sql }) => ({ items: await getOverrides(sql), nextCursor: null }),
  }),
];
