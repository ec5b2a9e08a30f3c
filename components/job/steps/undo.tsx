import type { UndoPreview } from "@/lib/features/steps/model/api";
import { plural } from "@/lib/model/text/words";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { ConfirmDialog, DialogButton, JobLink, Loaded, Notice } from "../../ui";
import { StepNames } from "./step-names";
import { useUndoPreview } from "./use-steps";

interface UndoProps {
  id: string;
  preview: UndoPreview;
}

function UndoDialog({ id }: { id: string }): ReactNode {
  const preview = useUndoPreview(id);
  const { possible, count = 0 } = preview.data ?? {};
  return (
    <ConfirmDialog
      title={`Undo the steps of job #${id}?`}
      confirmLabel={count > 0 ? `Undo ${plural(count, "step")}` : "Undo"}
      destructive
      disabled={!possible}
      onConfirm={() => api.post("/jobs/:id/undo", { params: { id } })}
      success={`Undoing the steps of job #${id}`}
    >
      <Loaded query={preview} rows={2}>
        {(loaded) =>
          loaded.possible ? (
            <>
              <p className="wrap-anywhere">
                {loaded.children > 0
                  ? loaded.message
                  : "A new job runs the undo of each step. A later rerun does those steps again."}
              </p>
              <StepNames label="Undoes, in this order" names={loaded.steps} count={loaded.count} />
            </>
          ) : (
            <Notice tone="warn">{loaded.message}</Notice>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}

export function UndoButton({ id, preview: { possible, state } }: UndoProps): ReactNode {
  return (
    possible && (
      <DialogButton size="sm" variant="danger" icon={Undo2} dialog={<UndoDialog id={id} />}>
        {state ? "Retry undo" : "Undo"}
      </DialogButton>
    )
  );
}

/** How a finished job's undo stands, with the button that starts or retries it. */
export function UndoNotice({ id, preview }: UndoProps): ReactNode {
  const { possible, state, jobId, count } = preview;
  const job = jobId && (
    <>
      , in job <JobLink id={jobId} />
    </>
  );
  const button = <UndoButton id={id} preview={preview} />;
  if (state === "under-way")
    return (
      <Notice inset tone="busy">
        Its steps are being undone{job}.
      </Notice>
    );
  if (state === "done") return <Notice inset>Its steps were undone{job}.</Notice>;
  if (state === null)
    return (
      possible && (
        <Notice inset action={button}>
          {plural(count, "finished step")} can be undone.
        </Notice>
      )
    );
  return (
    <Notice inset tone={state === "failed" ? "bad" : "neutral"} action={button}>
      Its undo failed{job}.{" "}
      {state === "failed" ? "What is not undone still has its effect." : "An operator has called it settled."}
    </Notice>
  );
}
