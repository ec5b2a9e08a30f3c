import type { LimitsView } from "@/lib/features/queues/model/controls";
import type { Change } from "@/lib/model/api/common";
import type { RateLimit } from "@/lib/model/config/settings";
import { formatDuration } from "@/lib/model/duration";
import { formatCount } from "@/lib/model/text/words";
import clsx from "clsx";
import type { ReactNode } from "react";
import { ChangedBadge } from "./config-hint";

interface LimitUseProps {
  used: number | null;
  limit: number | RateLimit | null;
  configured: number | RateLimit | null;
  change: Change | null;
  /** After the figures: "per tenant.id". For a rate limit, what it holds for each of. */
  unit?: string;
}

/** A limit, how much of it is in use, and whether it is the config's. */
export function LimitUse({ used, limit, configured, change, unit }: LimitUseProps): ReactNode {
  const badge = <ChangedBadge change={change} configured={configured} />;
  if (limit === null)
    return (
      <>
        <span className="mr-1 text-muted">No limit</span> {badge}
      </>
    );
  const max = typeof limit === "number" ? limit : limit.max;
  const share = Math.min(1, (used ?? 0) / max);
  return (
    <span className="whitespace-normal">
      <span
        aria-hidden
        className="mr-2 inline-block h-1.5 w-10 overflow-clip rounded-full bg-line align-middle"
      >
        <span
          className={clsx("block h-full transition-[width]", share === 1 ? "bg-warn" : "bg-busy")}
          style={{ width: `${share * 100}%` }}
        />
      </span>
      <span className="mr-1">
        <span className="whitespace-nowrap">
          {formatCount(used ?? 0)} of {formatCount(max)}
        </span>{" "}
        <span className="text-muted">
          {typeof limit === "number"
            ? unit
            : `per ${formatDuration(limit.per)}${limit.perKey ? ` for each ${unit ?? "key"}` : ""}`}
        </span>
      </span>{" "}
      {badge}
    </span>
  );
}

export function ConcurrencyUse({ of }: { of: LimitsView & { concurrencyKey?: string | null } }): ReactNode {
  return (
    <LimitUse
      used={of.concurrencyUsed}
      limit={of.concurrency}
      configured={of.configuredConcurrency}
      change={of.concurrencyChange}
      unit={of.concurrencyKey ? `per ${of.concurrencyKey}` : undefined}
    />
  );
}

export function RateUse({ of }: { of: LimitsView & { concurrencyKey?: string | null } }): ReactNode {
  return (
    <LimitUse
      used={of.rateLimitUsed}
      limit={of.rateLimit}
      configured={of.configuredRateLimit}
      change={of.rateLimitChange}
      unit={of.concurrencyKey ?? undefined}
    />
  );
}
