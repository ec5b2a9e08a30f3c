"use client";

import { CircleDashed, Radio, RefreshCw, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { outage, transport } from "../api/connection";
import { Badge, Time, useStore } from "../ui";

export function Freshness(): ReactNode {
  const lost = useStore(outage);
  const via = useStore(transport);
  return (
    <div role="status" aria-label="Connection" className="flex">
      {lost ? (
        <Badge
          tone="bad"
          icon={Unplug}
          title="The figures are from that moment. The console keeps trying, and carries on by itself."
        >
          {lost.of === "database" ? "Database" : "Server"} lost since <Time at={lost.since} />
        </Badge>
      ) : via === "stream" ? (
        <Badge tone="ok" icon={Radio}>
          Live
        </Badge>
      ) : via === "polling" ? (
        <Badge
          icon={RefreshCw}
          title="The live stream is not connected, so the figures are fetched every second."
        >
          Polling
        </Badge>
      ) : (
        <Badge icon={CircleDashed}>Connecting</Badge>
      )}
    </div>
  );
}
