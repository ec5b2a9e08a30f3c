"use client";

import type { Delivery } from "@/lib/features/subscriptions/model/deliveries";
import { Ban, Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { BulkDialog, type BulkDialogProps } from "../bulk/bulk-dialog";
import { CONSEQUENCES } from "../bulk/wording";
import { Button, ConfirmDialog, formatTime, showDialog } from "../ui";

function GiveUpDialog({ delivery: { id, name, dueAt } }: { delivery: Delivery }): ReactNode {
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
      <Button
        size={size}
        variant="danger"
        icon={Ban}
        onClick={() => showDialog(<GiveUpDialog delivery={delivery} />)}
      >
        Give up
      </Button>
    </>
  );
}

/** For those of the deliveries that match `filter` which are being retried. `which` says that in words. */
export function BulkRetryButtons({
  which,
  filter,
  onStarted,
}: Pick<BulkDialogProps, "filter" | "onStarted"> & { which?: string }): ReactNode {
  const open = (action: "retry" | "give-up"): void =>
    showDialog(
      <BulkDialog
        target="deliveries"
        action={action}
        filter={{ ...filter, retrying: "true" }}
        onStarted={onStarted}
      />,
    );
  return (
    <>
      <Button size="sm" icon={Play} onClick={() => open("retry")}>
        Retry {which ?? "now"}
      </Button>
      <Button size="sm" variant="danger" icon={Ban} onClick={() => open("give-up")}>
        Give up {which}
      </Button>
    </>
  );
}
