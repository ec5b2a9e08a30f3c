"use client";

import { formatCount } from "@/lib/model/text/words";
import type { Bulk } from "@/lib/server/bulk/model/api";
import { BULK_DOING } from "@/lib/server/bulk/model/effects";
import { useQueryClient } from "@tanstack/react-query";
import { Square } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { api } from "../api/client";
import { showEffects, useAction } from "../api/use-action";
import { useLive } from "../api/use-live";
import { RerunOutcomes } from "../deliveries/rerun-outcomes";
import { Button, Notice, ProgressBar } from "../ui";

export function useBulk(started: Bulk): Bulk {
  const bulk = useLive("/bulk/:id", { params: { id: started.id } }).data ?? started;
  const client = useQueryClient();
  const ended = bulk.state !== "running";
  useEffect(() => {
    if (ended) void showEffects(client);
  }, [client, ended]);
  return bulk;
}

export function StopButton({ id, size }: { id: string; size?: "sm" }): ReactNode {
  const stop = useAction(() => api.post("/bulk/:id/stop", { params: { id } }));
  return (
    <Button variant="danger" size={size} icon={Square} busy={stop.busy} onClick={() => stop.run()}>
      Stop
    </Button>
  );
}

export function BulkProgress({ bulk }: { bulk: Bulk }): ReactNode {
  const { target, action, total, done, skipped } = bulk;
  const outcomes = target === "deliveries" && action === "rerun" && <RerunOutcomes bulk={bulk} />;
  if (bulk.state === "running") {
    return (
      <div className="flex min-w-0 grow flex-col gap-1.5">
        <p>
          {BULK_DOING[action]} {target}: {formatCount(done)} of {formatCount(total)}
          {skipped > 0 && `, ${formatCount(skipped)} skipped`}
        </p>
        <ProgressBar label="Progress" percent={total ? ((done + skipped) / total) * 100 : 0} />
        {outcomes}
      </div>
    );
  }
  return (
    <div role="status">
      <Notice tone={bulk.error ? "bad" : bulk.state === "stopped" ? "warn" : "ok"}>
        <p className="font-medium">{bulk.message}</p>
        {outcomes}
      </Notice>
    </div>
  );
}
