import type { Order } from "../protocol/worker-protocol";
import { tellNode } from "./tell-node";

const unanswered = new Map<number, { resolve(body: never): void; reject(error: Error): void }>();
let lastId = 0;

/** Asks a feature's chore in the node, on behalf of the job `seq`. See `ChoreContext.answerWorkers`. */
export function askNode<Reply>(feature: string, seq: number, body: unknown): Promise<Reply> {
  return new Promise((resolve, reject) => {
    unanswered.set(++lastId, { resolve, reject });
    tellNode({ type: "request", feature, seq, id: lastId, body });
  });
}

export function hearReply({ id, body, fault }: Extract<Order, { type: "reply" }>): void {
  const asker = unanswered.get(id);
  unanswered.delete(id);
  if (fault === undefined) asker?.resolve(body as never);
  else asker?.reject(Object.assign(new Error(fault), { stack: "" }));
}
