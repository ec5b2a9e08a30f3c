import { noNode } from "./no-node";
import { nodeLost } from "./node-lost";

export const detectors = [noNode, nodeLost];
