import type postgres from "postgres";
import type { Settings } from "../../config/settings";
import type { Finding } from "./model/api";

export interface FindingEvent {
  /** `escalated`: from warning to critical. `unmuted`: its mute ran out or was lifted while it was open. */
  type: "opened" | "escalated" | "closed" | "unmuted";
  /** As it is after the change. Muted ones are told of too, with `mutedUntil` set. */
  finding: Finding;
}

/**
 * Called in the transaction that makes the change, so once however many processes run. It should only write rows:
 * if it throws, the change is undone, and the next pass makes it again.
 */
export interface FindingListener {
  onChange(tx: postgres.TransactionSql, event: FindingEvent): Promise<void>;
  /** After the changes of each pass in which a finding is open. */
  afterPass?(tx: postgres.TransactionSql, settings: Settings): Promise<void>;
}

declare module "../../runtime/feature" {
  interface FeatureParts {
    findingListener: FindingListener;
  }
}
