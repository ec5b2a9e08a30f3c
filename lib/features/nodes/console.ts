import { workerStatusSchema } from "../../model/nodes/node-status";
import { nodeSchema, poolSchema } from "./model/nodes";

export const namedSchemas = { Node: nodeSchema, Pool: poolSchema, Worker: workerStatusSchema };
