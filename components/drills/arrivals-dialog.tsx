"use client";

import type { Arrival } from "@/lib/demo/model";
import { useQuery } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { Button, Dialog, Empty, Loaded, Segments, Time } from "../ui";

const TYPES = [
  { value: "alert", label: "Alerts" },
  { value: "webhook", label: "Webhooks" },
  { value: "email", label: "Mail" },
];

function Message({ arrival }: { arrival: Arrival }): ReactNode {
  return (
    <details>
      <summary className="cursor-pointer truncate px-3 py-1.5 -outline-offset-2 hover:bg-canvas">
        <Time at={arrival.at} /> <span className="mx-1 font-medium">{arrival.to}</span>{" "}
        <span className="mr-1 text-muted">no. {arrival.nth}</span>{" "}
        <span className="text-muted">{arrival.subject}</span>
      </summary>
      <pre className="bg-sunken px-3 py-2 font-mono text-xs wrap-anywhere whitespace-pre-wrap">
        {arrival.text}
      </pre>
    </details>
  );
}

/** It is not live, so that a message holds still while it is read. */
export function ArrivalsDialog(): ReactNode {
  const [type, setType] = useState("alert");
  const arrivals = useQuery({
    queryKey: ["arrivals"],
    queryFn: () => api.get("/drills/arrivals"),
    gcTime: 0,
  });
  return (
    <Dialog wide title="What the demo's webhook receiver and mail server took">
      <div className="flex items-center justify-between gap-2">
        <Segments label="Kind" options={TYPES} value={type} onChange={setType} />
        <Button
          size="sm"
          icon={RotateCw}
          needs="viewer"
          busy={arrivals.isFetching}
          onClick={() => void arrivals.refetch()}
        >
          Refresh
        </Button>
      </div>
      <Loaded query={arrivals}>
        {({ items }) => {
          const shown = items.filter((arrival) => (arrival.alert ? "alert" : arrival.type) === type);
          if (!shown.length) {
            const hint =
              type === "alert"
                ? "Start a drill. Its finding sends one when it opens, and one when it closes."
                : "Give it half a minute.";
            return <Empty title="Nothing has arrived yet">{hint}</Empty>;
          }
          return (
            <div className="max-h-[60vh] divide-y overflow-y-auto rounded-md border">
              {shown.map((arrival) => (
                <Message key={arrival.id} arrival={arrival} />
              ))}
            </div>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
