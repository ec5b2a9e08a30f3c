export { LookBackView as default } from "@/components/look-back/look-back-view";

export const metadata = { title: "Look-back" };
