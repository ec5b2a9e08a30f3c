import type { Duration } from "../duration";

export interface BackoffOptions {
  /** The wait before the first retry. */
  base?: Duration;
  max?: Duration;
  factor?: number;
}
