import { transaction } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import type { StepHandlers } from "../findings";
import { controlNode } from "./control-node";

declare module "../findings/model/remedy" {
  interface StepFields {
    "control-node": { node: string; action: "resume" | "restart" };
    "dismiss-node": { node: string };
  }
}

export const remedySteps: StepHandlers = {
  "control-node": {
    async run(call, { node, action }) {
      await controlNode(call, node, action);
      return { did: `${action === "resume" ? "resumed" : "restarted the workers of"} node ${node}` };
    },
  },
  "dismiss-node": {
    run: ({ sql, audit }, { node }) =>
      transaction(sql, async (tx) => {
        // Its row stays until a node has rescued its jobs.
        await tx`update signalbox.node set dismissed_until = lease_until where name = ${node} and lease_until < now()`;
        await notify(tx, "changes");
        await audit(tx, { action: "node.dismiss", target: node });
        return { did: `dismissed node ${node}` };
      }),
  },
};
