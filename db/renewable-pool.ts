import type { Sql } from "./connection";
import { errorCode } from "./faults";

const RENEW = Symbol("renew");

/**
 * A pool whose connections can all be given up at once. A failover or a firewall may leave every one of them
 * silent, and each would otherwise hold up its next query for a whole timeout.
 */
export function renewablePool(open: () => Sql): Sql {
  let current = open();
  let ended = false;
  const own = {
    [RENEW](): void {
      if (ended) return;
      void current.end({ timeout: 0 });
      current = open();
    },
    end(options: Parameters<Sql["end"]>[0]): Promise<void> {
      ended = true;
      return current.end(options);
    },
  };
  return new Proxy(current, {
    apply: (_first, self, args) => Reflect.apply(current, self, args),
    get: (_first, key) => Reflect.get(Object.hasOwn(own, key) ? own : current, key),
  });
}

/** Whether a connection gave no answer at all, not even to a cancel, as opposed to a slow or a refusing one. */
function isSilence(error: unknown): boolean {
  const codes = [errorCode(error), errorCode(error instanceof Error ? error.cause : undefined)];
  return codes.includes("CANCEL_UNANSWERED");
}

/**
 * The `onClose` for a connection that is used often and with a short timeout, whichever of its queries meets the fault.
 * If it has gone silent, so have those of `pool`, most likely. Their queries fail as if the server had closed them.
 */
export function renewOnSilence(pool: Sql): (fault: unknown) => void {
  return (fault) => {
    if (isSilence(fault)) (pool as Sql & { [RENEW](): void })[RENEW]();
  };
}
