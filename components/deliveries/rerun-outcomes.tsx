"use client";

import { formatCount } from "@/lib/model/text/words";
import type { Bulk } from "@/lib/server/bulk/model/api";
import { useEffect, type ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { closeDialog, Link } from "../ui";

const FOLLOW_MS = 500;

/** What became of the deliveries that a bulk action has rerun. It goes on after the action itself has ended. */
export function RerunOutcomes({ bulk: { id, done } }: { bulk: Bulk }): ReactNode {
  const { data, refetch } = useLive("/bulk/:id/deliveries", { params: { id } });
  const settled = data && data.arrived + data.failedAgain >= done;
  // The stream speaks of a bulk action only while it runs, and its deliveries end later.
  useEffect(() => {
    if (settled) return;
    const timer = setInterval(() => void refetch({ cancelRefetch: false }), FOLLOW_MS);
    return () => clearInterval(timer);
  }, [settled, refetch]);

  const { arrived = 0, failedAgain = 0, pending = 0 } = data ?? {};
  const link = (state: string, count: number, words: string): ReactNode => (
    <Link
      href={url("/deliveries", { query: { bulk: id, state } })}
      onClick={closeDialog}
      className={state === "failed" && count > 0 ? "font-medium text-bad" : undefined}
    >
      {`${formatCount(count)} ${words}`}
    </Link>
  );
  return (
    <p className="mt-1 flex flex-wrap gap-x-4">
      {link("delivered", arrived, "arrived")}
      {link("failed", failedAgain, "failed again")}
      {link("pending", pending, "under way")}
    </p>
  );
}
