import type { Finding } from "./api";

/** How bad a cause is at one moment, and why. */
export interface Harm {
  /** Measures that grow as it worsens, the weightiest first: the jobs that are stuck, then those that wait, then time. */
  extent: number[];
  /** What is blamed, where one cause has several explanations. Unset while that is not known yet. */
  diagnosis?: string;
}

/** What a finding says at one moment. */
export type Description = Pick<Finding, "kind" | "severity" | "subject" | "summary" | "evidence">;

/** What a finding said when its cause was at its worst. Times are milliseconds since 1970. */
export interface WorstMoment extends Description, Harm {
  at: number;
  /** When its diagnosis was first given. */
  since: number;
  /** The other diagnosis that has been given since, if the latest was one. */
  rival?: { diagnosis?: string; since: number };
}
