import * as z from "zod";
import { changeSchema, timeSchema } from "../../../model/api/common";
import { controlPatchSchema } from "../../../model/api/control-patch";
import { poolSettingsSchema } from "../../../model/config/settings";
import { poolStatusSchema, workerStatusSchema } from "../../../model/nodes/node-status";
import { NODE_STATES, type NodeState } from "../../../model/states";

/** An item of GET /nodes, and the reply to POST /nodes/:name/pause, /resume, /drain and /restart. */
export const nodeSchema = z.object({
  id: z.string(),
  name: z.string(),
  host: z.string(),
  pid: z.number(),
  /** The version of Signalbox that it runs. */
  version: z.string(),
  /** A hash of its config and the files that it imports. */
  codeVersion: z.string(),
  /** Its config's `release`, or else its code version. */
  release: z.string(),
  state: z.enum(NODE_STATES),
  /** Its own name for its environment. */
  environment: z.string().nullable(),
  /** It starts no job until the engine is released. */
  held: z.boolean(),
  /** Who paused or drained it. */
  stateChange: changeSchema.nullable(),
  startedAt: timeSchema,
  /** When a lost node's lease ended. */
  lostAt: timeSchema.nullable(),
  /** How many due jobs that it could run have not started. */
  queueLength: z.number(),
  /** The mean wait of those jobs. */
  meanAgeMs: z.number(),
  totalJobs: z.number(),
  totalBurstWorkers: z.number(),
  pools: z.array(poolStatusSchema),
  /** Empty for a lost node. */
  workers: z.array(workerStatusSchema),
});
export type NodeView = z.infer<typeof nodeSchema>;
export type NodeStanding = Pick<NodeView, "state" | "held" | "stateChange">;

/** `held` is for a node that only a hold keeps from working, so that there is nothing to resume. */
export function shownState({ state, held, stateChange }: NodeStanding): NodeState | "held" {
  return held && !stateChange && state !== "stopping" ? "held" : state;
}

/** An item of GET /pools, and the reply to PATCH /pools/:name. */
export const poolSchema = z.object({
  name: z.string(),
  /** Worker processes on each node. */
  workers: z.number(),
  /** The config's value. */
  configuredWorkers: z.number(),
  /** Set while `workers` overrides the config. */
  workersChange: changeSchema.nullable(),
  /** Extra workers for when the pool is full. */
  burst: z.number(),
  /** The config's value. */
  configuredBurst: z.number(),
  /** Set while `burst` overrides the config. */
  burstChange: changeSchema.nullable(),
  jobsPerWorker: z.number(),
  /** The queues whose jobs it runs. */
  queues: z.array(z.string()),
  /** Those that run here by their `io`, `coordinator` or `lightweight` flag, whatever their queue. */
  tasks: z.array(z.string()),
});
export type PoolView = z.infer<typeof poolSchema>;

/** PATCH /pools/:name */
export const poolPatchSchema = controlPatchSchema("pool", {
  /** Worker processes on each node. Null goes back to the config's value. */
  workers: poolSettingsSchema.shape.workers.nullish(),
  /** Extra workers for when the pool is full. Null goes back to the config's value. */
  burst: poolSettingsSchema.shape.burst.nullish(),
});
