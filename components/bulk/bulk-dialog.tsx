"use client";

import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { Bulk, BulkPreview, BulkRequest } from "@/lib/model/api/bulk";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { Button } from "../ui/button";
import { closeDialog, Dialog } from "../ui/dialog";
import { Field, Input } from "../ui/field";
import { formatCount } from "../ui/format";
import { Code, Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { BulkProgress, StopButton, useBulk } from "./bulk-progress";
import { CONSEQUENCES, countRows, DELIVERY_RERUN, VERBS } from "./wording";

export interface BulkDialogProps extends Pick<BulkRequest, "target" | "action" | "filter" | "options"> {
  /** Called once the action has been accepted: the time to clear a selection. */
  onStarted?: () => void;
  /** Says in words what `filter` stands for. */
  scope?: string;
  /** More to read or choose before confirming. */
  children?: ReactNode;
}

/** Previews a bulk action, starts it and follows it. Open it with `showDialog`. */
export function BulkDialog({ onStarted, scope, children, ...request }: BulkDialogProps): ReactNode {
  const { target, action, filter } = request;
  const runs = action === "rerun" || action === "retry";
  const [started, setStarted] = useState<Bulk | null>(null);
  const [pace, setPace] = useState("");
  const preview = useQuery({
    queryKey: ["bulk-preview", request],
    queryFn: () => api.post<BulkPreview>("/bulk", { body: { ...request, dryRun: true } }),
    enabled: !started,
    gcTime: 0,
  });
  const start = useAction(
    () => api.post<Bulk>("/bulk", { body: { ...request, perSecond: pace ? Number(pace) : undefined } }),
    {
      quietErrors: true,
      onSuccess(bulk) {
        setStarted(bulk);
        onStarted?.();
      },
    },
  );

  const fitting = preview.data?.fitting;
  const label = `${VERBS[action].do} ${fitting === undefined ? target : countRows(fitting, target, action)}`;
  if (started) return <FollowDialog title={label} started={started} />;

  const footer = (
    <>
      <Button onClick={closeDialog}>Back</Button>
      <Button type="submit" variant={runs ? "primary" : "destructive"} disabled={!fitting} busy={start.busy}>
        {label}
      </Button>
    </>
  );
  return (
    <Dialog title={`${label}?`} footer={footer} onSubmit={() => start.run()}>
      {scope ? <p className="wrap-anywhere text-muted">{scope}</p> : <Scope filter={filter} />}
      <Loaded query={preview} rows={1}>
        {({ total, fitting }) => (
          <>
            {fitting > 0 && (
              <p>{target === "deliveries" && action === "rerun" ? DELIVERY_RERUN : CONSEQUENCES[action]}</p>
            )}
            {total === 0 && <Notice>Nothing matches any more.</Notice>}
            {total > fitting && (
              <Notice>
                {formatCount(total - fitting)} of the {formatCount(total)} that match will be skipped, since
                the action does not fit them.
              </Notice>
            )}
          </>
        )}
      </Loaded>
      {children}
      {runs && (fitting ?? 0) > 1 && (
        <Field label="At most, per second" hint="Spares whatever they call. Leave it empty for full speed.">
          <Input
            type="number"
            min={0.01}
            max={100_000}
            step="any"
            value={pace}
            onChange={(event) => setPace(event.target.value)}
            className="w-32"
          />
        </Field>
      )}
      {start.error && <Notice tone="bad">{start.error.message}</Notice>}
    </Dialog>
  );
}

function Scope({ filter }: Pick<BulkRequest, "filter">): ReactNode {
  if (Array.isArray(filter.ids))
    return <p className="text-muted">From the {formatCount(filter.ids.length)} that you selected.</p>;
  const terms = Object.entries(filter).filter(([, value]) => value !== undefined);
  return (
    <p className="flex flex-wrap items-center gap-1.5 text-muted">
      {terms.length ? "Everything, on every page, that matches" : "Everything, with no filter."}
      {terms.map(([name, value]) => (
        <Code key={name}>
          {name}: {[value].flat().join(", ")}
        </Code>
      ))}
    </p>
  );
}

function FollowDialog({ title, started }: { title: string; started: Bulk }): ReactNode {
  const bulk = useBulk(started);
  const running = bulk.state === "running";
  const footer = (
    <>
      {running && <StopButton id={bulk.id} />}
      <Button onClick={closeDialog}>{running ? "Continue in the background" : "Done"}</Button>
    </>
  );
  return (
    <Dialog title={title} footer={footer}>
      <BulkProgress bulk={bulk} />
    </Dialog>
  );
}
