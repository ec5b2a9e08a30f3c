import type { ControlKind } from "../../../model/controls";
import { sentences } from "../../../model/effects";
import type { Retention } from "../../../model/settings";
import type { BulkRequest } from "../../../server/bulk/model/api";
import type { EventSettingsPatch } from "../../events/model/api";
import type { ControlPatch } from "../../queues/model/controls";

export type DataStep =
  /** `exceptLatest` leaves out each subscription's latest, for a step that reruns it. */
  | {
      do: "dismiss-deliveries";
      state: "failed" | "missed";
      cause: string;
      ids?: string[];
      exceptLatest?: boolean;
    }
  | { do: "spread-subscriptions"; herdSize: number; spread: number }
  | { do: "change-event-settings"; patch: EventSettingsPatch }
  | { do: "remove-schedule"; id: string }
  | { do: "flush-events" }
  | { do: "drop-history"; retention: Retention }
  | { do: "repair-rule"; rule: string };

/** One step of a remedy. Each is an operation of the API, and lib/features/findings/api/run-step.ts carries it out. */
export type RemedyStep =
  | DataStep
  | { do: "deactivate-rule"; rule: string; kill: boolean; purge: boolean; hold?: boolean }
  | { do: "activate-rule"; rule: string; rerun?: boolean }
  | { do: "remove-rule"; rule: string }
  | { do: "kill-jobs"; ids: string[] }
  | { do: "bulk"; request: BulkRequest }
  | { do: "change"; kind: ControlKind; name: string; patch: ControlPatch }
  | { do: "control-node"; node: string; action: "resume" | "restart" }
  | { do: "dismiss-node"; node: string }
  /** `since` is when its transaction began, so that a session which has moved on is left alone. */
  | { do: "end-session"; pid: number; since: string };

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
