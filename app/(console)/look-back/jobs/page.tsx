export { RangeJobsView as default } from "@/components/look-back/range-jobs-view";

export const metadata = { title: "Jobs of a range" };
