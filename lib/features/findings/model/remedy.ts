import { sentences } from "../../../model/text/effects";

/** The fields of each step, by its name. The feature that carries a step out adds it here, by `declare module`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled in by the features
export interface StepFields {}

/** One step of a remedy, as it is stored with a finding. */
export type RemedyStep<Name extends keyof StepFields = keyof StepFields> = {
  [Each in Name]: { do: Each } & StepFields[Each];
}[Name];

/** A remedy as a detector offers it. One without steps is advice. */
export interface Offer {
  id: string;
  label: string;
  preview: string;
  /**
   * For one whose steps act on rules, jobs, deliveries or subscriptions: the preview without their count. The dialog
   * puts the count of its plan in front of this.
   */
  note?: string;
  steps?: RemedyStep[];
  destructive?: boolean;
  href?: string;
}

/** An offer's `preview` and `note`, from what it would touch by the detector's count and what else there is to say. */
export function previewed(touches: string, note: string): Pick<Offer, "preview" | "note"> {
  return { preview: sentences(touches, note), note };
}
