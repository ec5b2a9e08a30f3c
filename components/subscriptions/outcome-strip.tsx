import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import { DELIVERY_STATES, type DeliveryState } from "@/lib/model/delivery-states";
import { plural } from "@/lib/model/text/words";
import clsx from "clsx";
import { Check, Ellipsis, Minus, TriangleAlert, X, type LucideIcon } from "lucide-react";
import NextLink from "next/link";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { formatTime, sentenceCase, TONE_FILL, TONE_TEXT, toneOf } from "../ui";

const MARKS: Record<DeliveryState, LucideIcon> = {
  delivered: Check,
  failed: X,
  missed: TriangleAlert,
  pending: Ellipsis,
  skipped: Minus,
};

/** A subscription's latest deliveries, the newest on the right. */
export function OutcomeStrip({ subscription: { id, recent } }: { subscription: Subscription }): ReactNode {
  if (recent.length === 0) return <span className="text-muted">No runs yet</span>;
  const counts = DELIVERY_STATES.flatMap((state) => {
    const count = recent.filter((each) => each.state === state).length;
    return count ? `${count} ${state}` : [];
  });
  return (
    <NextLink
      prefetch={false}
      href={url("/deliveries", { query: { subscription: id } })}
      aria-label={`Recent deliveries: ${counts.join(", ")}`}
      className="inline-flex h-6 items-center gap-px align-middle"
    >
      {recent.map(({ id, dueAt, state, rows }) => {
        const [Mark, tone] = [MARKS[state], toneOf(state)];
        return (
          <span
            key={id}
            title={`${sentenceCase(state)}, due ${formatTime(dueAt)}${rows ? `, for ${plural(rows, "row")}` : ""}`}
            className={clsx(
              "flex h-4.5 w-3 items-center justify-center rounded-xs",
              tone === "bad" ? "bg-bad text-surface" : [TONE_FILL[tone], TONE_TEXT[tone]],
            )}
          >
            <Mark aria-hidden strokeWidth={3} className="size-2.5" />
          </span>
        );
      })}
    </NextLink>
  );
}
