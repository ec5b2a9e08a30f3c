import { ORDER_TASK, placeOrders } from "../orders";
import { SUPPLIER_PATH } from "../outside/web-server";
import type { Drill, DrillContext } from "./drill";
import { refusePaused } from "./prepare";

const SHIPPING = `${SUPPLIER_PATH}/ship/express`;
const RELEASING = `${SUPPLIER_PATH}/release/north`;

const view = { label: "History", path: `/history?task=${ORDER_TASK}` };
const refuse = (context: DrillContext): Promise<void> =>
  refusePaused(context, { task: [ORDER_TASK, "make-invoice"], queue: ["default"] });

export const failedShipping: Drill = {
  name: "failed-shipping",
  title: "Failed shipping",
  summary: "The express carrier is down, just as 12 orders have been charged and paid.",
  watch: "All 12 fail at the step ship, and give their stock back. Open one to see its steps.",
  cure: "Mend the carrier, then open the finding and rerun the failed jobs. Each keeps its charge and its payment.",
  view,
  async start(context): Promise<void> {
    await refuse(context);
    await placeOrders(context.sql, 12, { carrier: "express" });
    context.web.broken.add(SHIPPING);
  },
  status: async ({ web }) => (web.broken.has(SHIPPING) ? "The carrier answers 503" : null),
  mend: { label: "Mend the carrier", run: ({ web }) => void web.broken.delete(SHIPPING) },
};

export const failedUndo: Drill = {
  name: "failed-undo",
  title: "Failed undo",
  summary: "An order's card is declined, and the warehouse is down when its stock is to be given back.",
  watch: "The order fails at the step charge. The undo of reserve is retried, and then fails too.",
  cure: "Mend the warehouse, then retry the undo from the finding.",
  view,
  async start(context): Promise<void> {
    await refuse(context);
    await placeOrders(context.sql, 1, { warehouse: "north", card: "expired" });
    context.web.broken.add(RELEASING);
  },
  status: async ({ web }) => (web.broken.has(RELEASING) ? "The warehouse answers 503" : null),
  mend: { label: "Mend the warehouse", run: ({ web }) => void web.broken.delete(RELEASING) },
};
