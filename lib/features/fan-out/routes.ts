import { transaction } from "../../../db/connection";
import { idParamsSchema, pageOf } from "../../model/api/common";
import { route } from "../../server/route";
import { jobIdSchema } from "../jobs/model/jobs";
import { getFanOut } from "./api/get-fan-out";
import { listTargets } from "./api/list-targets";
import { fanOutSchema, rerunTargetsSchema, targetQuerySchema, targetViewSchema } from "./model";
import { rerunTargets } from "./rerun-targets";

export const routes = [
  route({
    method: "GET",
    path: "/jobs/:id/fan-out",
    summary: "Read a fan-out's progress",
    description:
      "It has the counts, each stage's tallies, and the failures grouped by stage and error. `GET " +
      "/jobs?parent=` lists the work items as jobs.",
    role: "viewer",
    params: idParamsSchema,
    reply: fanOutSchema,
    handle: ({ sql, params }) => getFanOut(sql, params.id),
  }),
  route({
    method: "GET",
    path: "/jobs/:id/targets",
    summary: "List a fan-out's targets",
    description: "Each target has the job and the state of each stage.",
    role: "viewer",
    params: idParamsSchema,
    query: targetQuerySchema,
    reply: pageOf(targetViewSchema),
    handle: ({ sql, params, query }) => listTargets(sql, params.id, query),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/rerun-failed",
    summary: "Rerun a fan-out's failed targets",
    role: "operator",
    audit: "job.rerun-failed",
    params: idParamsSchema,
    body: rerunTargetsSchema,
    reply: jobIdSchema,
    handle: ({ sql, params, body, audit }) =>
      transaction(sql, async (tx) => {
        const { id, targets } = await rerunTargets(tx, params.id, body.cancelled);
        if (targets > 0) await audit(tx, { detail: { rerunId: id, targets } });
        else audit.skip();
        return { id };
      }),
  }),
];
