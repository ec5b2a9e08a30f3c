import { engineStateSchema } from "../../model/api/engine-state";
import { getEngineState } from "../../server/engine-state";
import { route } from "../../server/route";
import { releasePreviewSchema, releaseReceiptSchema, releaseRequestSchema } from "./model";
import { previewRelease } from "./preview-release";
import { releaseEngine } from "./release";

export const routes = [
  route({
    method: "GET",
    path: "/engine/state",
    summary: "Say which environment this is, and whether it is held or takes no writes",
    role: "viewer",
    reply: engineStateSchema,
    handle: ({ sql, context }) => getEngineState(sql, context),
  }),
  route({
    method: "GET",
    path: "/engine/release",
    summary: "Preview the release of a held engine",
    role: "viewer",
    query: releaseRequestSchema,
    reply: releasePreviewSchema,
    handle: ({ sql, query, context, features }) =>
      previewRelease(sql, features, { asked: query.environment, own: context.environment }),
  }),
  route({
    method: "POST",
    path: "/engine/release",
    summary: "Release a held engine, so that its jobs and deliveries start",
    role: "operator",
    audit: "engine.release",
    body: releaseRequestSchema,
    reply: releaseReceiptSchema,
    handle: releaseEngine,
  }),
];
