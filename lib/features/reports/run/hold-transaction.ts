import type { TransactionSql } from "postgres";
import type { Sql } from "../../../../db/connection";

export interface HeldTransaction {
  tx: TransactionSql;
  /** It never throws. */
  rollBack(): Promise<void>;
}

/** A read-only transaction that outlasts the call which opens it, and can only be rolled back. */
export function holdTransaction(sql: Sql): Promise<HeldTransaction> {
  return new Promise((resolve, reject) => {
    const ended = sql
      .begin(
        "read only",
        (tx) =>
          new Promise((_commit, abandon) => {
            resolve({ tx, rollBack: () => (abandon(new Error("The report has ended")), ended) });
          }),
      )
      .then(() => {}, reject);
  });
}
