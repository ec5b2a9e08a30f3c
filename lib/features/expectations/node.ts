import type { NodePart } from "../../engine/node/node-part";
import { publishExpectations } from "./publish";

export const node: NodePart = {
  publish: publishExpectations,
  declares: ({ checkIns }) => ({ checkIns: checkIns.map(({ name }) => name) }),
};
