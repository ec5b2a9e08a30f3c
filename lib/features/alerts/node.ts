import type { NodePart } from "../../engine/node/node-part";
import { startAlerts } from "./sending/sender";
import { publishAlerts } from "./stored-settings";

export const node: NodePart = {
  publish: publishAlerts,
  chores: [{ start: (context) => startAlerts(context, `node ${context.node.name}`) }],
};
