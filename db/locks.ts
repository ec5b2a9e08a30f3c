import { transaction, type Queryable } from "./connection";

// Any role may take any advisory lock, and so could make the engine wait. Each lock that the engine waits for is a lock
// on an empty view in our schema instead, which takes a privilege. Like an advisory lock, it writes nothing.

/** Each has a view `lock_<name>`. SQL functions take `limits`, `writes`, `partitions` and `event_partitions`. */
export type LockName =
  | "account"
  | "catalogue"
  | "demo"
  | "drill"
  | "enqueue_task"
  | "expectation"
  | "fold"
  | "identity"
  | "leftover"
  | "node_name"
  | "override"
  | "owner_notes"
  | "rules"
  | "subscriptions"
  | "words";

/** Waits for the lock, and holds it until the transaction ends. */
export async function takeLock(tx: Queryable, name: LockName): Promise<void> {
  await tx.unsafe(`lock table signalbox.lock_${name} in share update exclusive mode`);
}

/** Runs `work` in a transaction that holds the lock. */
export function withLock<T>(sql: Queryable, name: LockName, work: (tx: Queryable) => Promise<T>): Promise<T> {
  return transaction(sql, async (tx) => {
    await takeLock(tx, name);
    return work(tx);
  });
}

/** Takes it only if it is free. */
export async function tryLock(tx: Queryable, name: LockName): Promise<boolean> {
  const [{ taken }] = await tx<[{ taken: boolean }]>`select signalbox.try_lock(${name}::text) as taken`;
  return taken;
}
