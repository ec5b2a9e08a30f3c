import type { Subject } from "./api";

/**
 * What a detector knows of the work that its cause harms. Without it, that is the jobs of the finding's subject and of
 * all that it explains, from a minute before it opened.
 */
export interface Reach {
  /** When the cause began, in milliseconds since 1970. */
  since?: number;
  /** These jobs, and no others of its tasks. */
  jobs?: string[];
  /** A job that has failed with the cause's own error. */
  failedLike?: string;
  /** Deliveries that end undelivered, besides those of its tasks. */
  deliveries?: DeliveryScope[];
  deliveryIds?: string[];
}

/** The undelivered deliveries that meet each condition given. */
export interface DeliveryScope {
  cause?: string;
  /** A webhook's host, or else a type. */
  destination?: string;
  task?: string;
}

/** The reach of all a finding's passes together. */
export interface WholeReach extends Reach {
  since: number;
  /** Each task and rule that it has blamed or explained. */
  subjects: Subject[];
}
