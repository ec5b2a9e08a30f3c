"use client";

import type { JobBulkOptions } from "@/lib/features/jobs/model/jobs";
import { readDecimal } from "@/lib/model/text/typed-input";
import { counted, formatCount } from "@/lib/model/text/words";
import type { Bulk, BulkRequest } from "@/lib/server/bulk/model/api";
import { bulkNoun, bulkVerb, skipsPreview } from "@/lib/server/bulk/model/effects";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { usePreview } from "../plans/use-preview";
import { Button, closeDialog, Code, Dialog, Field, Loaded, Notice, NumberInput, sentenceCase } from "../ui";
import { BulkProgress, StopButton, useBulk } from "./bulk-progress";
import { StepOptions } from "./step-options";
import { CONSEQUENCES, DELIVERY_RERUN, STEPS_RERUN } from "./wording";

export interface BulkDialogProps extends Pick<BulkRequest, "target" | "action" | "filter" | "options"> {
  /** Called once the action has been accepted: the time to clear a selection. */
  onStarted?: () => void;
  /** Says in words what `filter` stands for. */
  scope?: string;
  /** For a rerun of jobs: the step to offer it from. */
  step?: string;
  /** More to read or choose before confirming. */
  children?: ReactNode;
}

/** Previews a bulk action, starts it and follows it. Open it with `showDialog`. */
export function BulkDialog({ onStarted, scope, step, children, ...given }: BulkDialogProps): ReactNode {
  const { target, action, filter } = given;
  const [chosen, choose] = useState<JobBulkOptions>();
  const request = chosen ? { ...given, options: chosen } : given;
  const runs = action === "rerun" || action === "retry";
  const [started, setStarted] = useState<Bulk | null>(null);
  const [pace, setPace] = useState("");
  const preview = usePreview(
    ["bulk", request],
    async () => {
      const reply = await api.post("/bulk", { body: { ...request, dryRun: true } });
      return reply.id === null ? reply : undefined;
    },
    { enabled: !started },
  );
  const start = useAction(
    () => {
      const perSecond = pace.trim() ? readDecimal(pace, "perSecond") : undefined;
      return api.post("/bulk", { body: { ...request, perSecond, plan: preview.data?.plan } });
    },
    {
      quietErrors: true,
      onSuccess(bulk) {
        if (bulk.id !== null) setStarted(bulk);
        onStarted?.();
      },
    },
  );

  const { fitting, withSteps } = preview.data ?? {};
  const labelFor = (count?: number): string =>
    `${sentenceCase(bulkVerb(request))} ${count === undefined ? target : counted(count, bulkNoun(request))}`;
  if (started) return <FollowDialog title={labelFor(started.total)} started={started} />;
  const label = labelFor(fitting);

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
        {(counts) => (
          <>
            {counts.fitting > 0 && (
              <p>
                {target === "deliveries" && action === "rerun"
                  ? DELIVERY_RERUN
                  : counts.withSteps && action === "rerun"
                    ? STEPS_RERUN
                    : CONSEQUENCES[action]}
              </p>
            )}
            {counts.workItems > 0 && (
              <Notice tone="warn">
                A job ends with all below it, so this also kills{" "}
                {counted(counts.workItems, "running child job")}.
              </Notice>
            )}
            {counts.total === 0 && <Notice>Nothing matches any more.</Notice>}
            {counts.skipped > 0 && <Notice>{skipsPreview(counts)}</Notice>}
          </>
        )}
      </Loaded>
      {(withSteps !== undefined || chosen || step !== undefined) && (
        <StepOptions
          action={action}
          step={step}
          count={withSteps}
          value={request.options ?? {}}
          onChange={choose}
        />
      )}
      {children}
      {runs && (fitting ?? 0) > 1 && (
        <Field
          name="perSecond"
          label="At most, per second"
          hint="Spares whatever they call. Leave it empty for full speed."
        >
          <NumberInput value={pace} onChange={(event) => setPace(event.target.value)} className="w-32" />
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
