"use client";

import type { ReactNode } from "react";
import { useLive } from "../api/use-live";

/** A subscription's name, given its id or name. `recorded` is the name on its deliveries, which outlive it. */
export function SubscriptionName({ of: id, recorded }: { of: string; recorded?: string }): ReactNode {
  const enabled = /^\d+$/.test(id);
  const { data } = useLive("/subscriptions/:id", { params: { id }, enabled, everyMs: 10_000 });
  return data?.name ?? recorded ?? id;
}
