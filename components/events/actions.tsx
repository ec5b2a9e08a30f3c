"use client";

import type { CollectorView } from "@/lib/features/events/model/api";
import { plural } from "@/lib/model/text/words";
import { ArrowDownToLine, ArrowRightToLine, SlidersHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useAction, type Action } from "../api/use-action";
import { Button, DialogButton } from "../ui";
import { EventSettingsDialog } from "./settings-dialog";

/** Of one collector, or of all. */
export function useFlush(collector?: CollectorView): Action<[]> {
  return useAction(() => api.post("/collectors/flush", { body: { id: collector?.id } }), {
    success: ({ asked }) => `Asked ${collector?.name ?? plural(asked, "collector")} to flush`,
  });
}

export function useMove(): Action<[]> {
  return useAction(() => api.post("/events/move"), {
    success: ({ moved }) =>
      moved ? `Moved ${plural(moved, "event")} into the table` : "Nothing was waiting in staging",
  });
}

export function EventActions(): ReactNode {
  const flush = useFlush();
  const move = useMove();
  return (
    <>
      <Button icon={ArrowDownToLine} busy={flush.busy} onClick={() => flush.run()}>
        Flush now
      </Button>
      <Button icon={ArrowRightToLine} busy={move.busy} onClick={() => move.run()}>
        Move now
      </Button>
      <DialogButton icon={SlidersHorizontal} dialog={<EventSettingsDialog />}>
        Settings
      </DialogButton>
    </>
  );
}
