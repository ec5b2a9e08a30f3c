import type { Subject } from "./api";

/**
 * What a detector knows of the work that its cause harms. Without it, that is the jobs of the finding's subject and of
 * all that it explains, from a minute before it opened.
 */
export interface Reach {
  /** When the cause began, in milliseconds since 1970. */
  since?: number;
  /** When the trouble began, if not at `since`: a deadline is missed long after the jobs for it began to fail. */
  began?: number;
  /** These jobs, and no others of its tasks. */
  jobs?: string[];
  /** The MD5 of the `signalbox.error_pattern` of the cause's own error. */
  errorHash?: string;
  /** Its cause fails no job, so any that fail meanwhile do so for reasons of their own. */
  failsNone?: true;
  /** A node whose loss fails jobs, of any task. */
  lostOn?: string;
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

/** A time in which a remedy ran, and so whatever its actor cancelled was the remedy's doing. */
export interface Stop {
  by: string;
  from: string;
  /** Null until its steps have ended. The bulk actions that they began run on. */
  to: string | null;
  bulkIds: string[];
  /** Those that it killed by id, which may be of any task. */
  jobs: string[];
}

/** How many jobs or deliveries of one task, rule or subscription an incident harmed in one way. */
export interface Suffered {
  subject: Subject;
  fate: "failed" | "killed" | "cancelled" | "missed" | "unfinished";
  count: number;
}

/** How far the search for a closed finding's leftovers has come. */
export interface Gathered {
  suffered: Suffered[];
  /** By target, for those that have more to find. */
  cursors: Record<string, unknown>;
}
