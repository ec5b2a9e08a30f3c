import type { NodePart } from "../../engine/node/node-part";
import { startAlerts } from "./api/start-alerts";
import { publishAlerts } from "./stored-settings";

export const node: NodePart = {
  publish: publishAlerts,
  chores: [
    {
      start: ({ sql, log, hold, writes, node, features }) =>
        startAlerts({ sql, log, hold, writes, features, process: `node ${node.name}` }),
    },
  ],
};
