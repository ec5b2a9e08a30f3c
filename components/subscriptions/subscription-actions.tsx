"use client";

import { tellSteered, tellStillPaused } from "@/lib/features/subscriptions/model/receipts";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import { sentences } from "@/lib/model/text/effects";
import {
  CalendarSync,
  ListChecks,
  MailCheck,
  Pause,
  Pencil,
  Play,
  Send,
  Trash2,
  UserRoundCheck,
} from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useIsAnalyst } from "../api/session-store";
import { useAction } from "../api/use-action";
import { DryRunDialog } from "../deliveries/dry-run-dialog";
import { Button, ConfirmDialog, Menu, showDialog, type MenuItem } from "../ui";
import { BackfillDialog } from "./backfill-dialog";
import { HandOverDialog } from "./hand-over-dialog";
import { SendTestDialog } from "./send-test";
import { useEditedId } from "./use-edited-id";

export function SubscriptionActions({ subscription }: { subscription: Subscription }): ReactNode {
  const { id, name, paused, declared, dropped, forEach, destination } = subscription;
  const [, edit] = useEditedId();
  const runNow = useAction(() => api.post("/subscriptions/:id/run-now", { params: { id } }), {
    success: `Started ${name}`,
  });
  const verb = paused ? "resume" : "pause";
  const toggle = useAction(() => api.post(`/subscriptions/:id/${verb}`, { params: { id } }), {
    success: (done) =>
      done.paused
        ? sentences(`Paused ${name}`, tellSteered(done), "It sends nothing by itself until it is resumed")
        : sentences(`Resumed ${name}`, tellSteered(done), tellStillPaused(done)),
  });
  const remove = (): void => showDialog(<DeleteDialog {...subscription} />);
  const backfill = (): void => showDialog(<BackfillDialog {...subscription} />);
  const common: MenuItem[] = [
    { label: paused ? "Resume" : "Pause", icon: paused ? Play : Pause, onSelect: () => toggle.run() },
    { label: "Backfill", icon: CalendarSync, onSelect: backfill },
  ];
  const handOver = (): void => showDialog(<HandOverDialog what={name} filter={{ ids: id }} />);
  const dryRun = (): void => showDialog(<DryRunDialog id={id} />);
  const test = (): void => showDialog(<SendTestDialog id={id} dataDriven={forEach !== null} />);
  const items: MenuItem[] = [
    { label: "Edit", icon: Pencil, onSelect: () => edit(id) },
    ...(forEach ? [{ label: "Who would get what", icon: ListChecks, onSelect: dryRun }] : []),
    ...(destination?.type === "email" ? [{ label: "Send me a test", icon: MailCheck, onSelect: test }] : []),
    ...common,
    ...(useIsAnalyst() ? [] : [{ label: "Hand over", icon: UserRoundCheck, onSelect: handOver }]),
    { label: "Delete", icon: Trash2, danger: true, onSelect: remove },
  ];
  if (dropped) {
    return (
      <Button size="sm" icon={Trash2} onClick={remove}>
        Remove
      </Button>
    );
  }
  return (
    <>
      <Button size="sm" icon={Send} busy={runNow.busy} onClick={() => runNow.run()}>
        Run now
      </Button>
      <Menu label={`More for ${name}`} items={declared ? common : items} />
    </>
  );
}

function DeleteDialog({ id, name, dropped }: Subscription): ReactNode {
  return (
    <ConfirmDialog
      destructive
      title={`${dropped ? "Remove" : "Delete"} ${name}?`}
      confirmLabel={dropped ? "Remove schedule" : "Delete subscription"}
      onConfirm={() => api.delete("/subscriptions/:id", { params: { id } })}
      success={`${dropped ? "Removed" : "Deleted"} ${name}`}
    >
      <p>
        {dropped
          ? "No live node has this schedule in its config, so it does not run. Its past deliveries stay. " +
            "A node that has it would add it again."
          : "Nothing more will be sent, not even a delivery that is under way. Its past deliveries stay, but can " +
            "no longer be rerun. To stop it for a while, pause it instead."}
      </p>
    </ConfirmDialog>
  );
}
