import type { Ownership } from "../../engine/store";

export const fanOutOwner: Ownership = {
  feature: "fan-out",
  marks: { itemOf: true, waitsFor: "work-items" },
  hooks: () => import("./job-hooks"),
};
