import { nodeSchema, poolSchema } from "./model/nodes";
import { workerStatusSchema } from "./model/workers";

export const namedSchemas = { Node: nodeSchema, Pool: poolSchema, Worker: workerStatusSchema };
