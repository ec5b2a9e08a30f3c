import type { Ownership } from "../../engine/store";

// It is the delivery that is rerun, so that its record follows and its report is sent once.
export const deliveryOwner: Ownership = {
  feature: "subscriptions",
  marks: { deliveryId: true },
  retention: "deliveries",
  noRerun: true,
  hooks: () => import("./job-hooks"),
};
