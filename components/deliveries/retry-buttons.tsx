"use client";

import type { Delivery } from "@/lib/features/subscriptions/model/deliveries";
import { Ban, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { BulkDialog, type BulkDialogProps } from "../bulk/bulk-dialog";
import { CONSEQUENCES } from "../bulk/wording";
import { Button, ConfirmDialog, DialogButton, formatTime } from "../ui";

function GiveUpDialog({ id, name, dueAt }: Delivery): ReactNode {
  return (
    <ConfirmDialog
      title={`Give up delivery ${id}?`}
      confirmLabel="Give up"
      destructive
      onConfirm={() => api.post("/deliveries/:id/give-up", { params: { id } })}
      success={`Gave up delivery ${id}`}
    >
      <p className="wrap-anywhere text-muted">
        {name}, due {formatTime(dueAt)}
      </p>
      <p>{CONSEQUENCES["give-up"]}</p>
    </ConfirmDialog>
  );
}

/** For a delivery that is being retried. */
export function RetryButtons({ delivery, size }: { delivery: Delivery; size?: "sm" }): ReactNode {
  const { id, name, state, cause, nextTryAt } = delivery;
  const retry = useAction(() => api.post("/deliveries/:id/retry", { params: { id } }), {
    success: `Retrying ${name}`,
  });
  if (state !== "pending" || !cause) return null;
  return (
    <>
      <Button
        size={size}
        icon={Play}
        title={nextTryAt ? `The next try is at ${formatTime(nextTryAt)}` : "It is being sent"}
        disabled={!nextTryAt}
        busy={retry.busy}
        onClick={() => retry.run()}
      >
        Retry now
      </Button>
      <DialogButton size={size} variant="danger" icon={Ban} dialog={<GiveUpDialog {...delivery} />}>
        Give up
      </DialogButton>
    </>
  );
}

type BulkRetryProps = Pick<BulkDialogProps, "filter" | "onStarted"> & { which?: string };

/** For those of the deliveries that match `filter` which are being retried. `which` says that in words. */
export function BulkRetryButtons({ which, filter, onStarted }: BulkRetryProps): ReactNode {
  const bulk = { target: "deliveries", filter: { ...filter, retrying: "true" }, onStarted } as const;
  return (
    <>
      <DialogButton size="sm" icon={Play} dialog={<BulkDialog {...bulk} action="retry" />}>
        Retry {which ?? "now"}
      </DialogButton>
      <DialogButton size="sm" variant="danger" icon={Ban} dialog={<BulkDialog {...bulk} action="give-up" />}>
        Give up {which}
      </DialogButton>
    </>
  );
}
