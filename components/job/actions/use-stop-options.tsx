import { plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { Checkbox, Notice } from "../../ui";
import { StepNames } from "../steps/step-names";
import { useUndoPreview } from "../steps/use-steps";

/** What else a kill or a cancel touches, and the offer to undo the job's steps. */
export function useStopOptions(id: string): { undo: boolean; fields: ReactNode } {
  const preview = useUndoPreview(id).data;
  const [undo, setUndo] = useState(false);
  const fields = preview && (
    <>
      {preview.children > 0 && (
        <Notice tone="warn">This also stops {plural(preview.children, "unfinished child job")}.</Notice>
      )}
      {(preview.possible || undo) && (
        <>
          <Checkbox
            checked={undo}
            onChange={(event) => setUndo(event.target.checked)}
            label="Undo its finished steps"
            hint="Otherwise what they did stays, and you can undo it later from the job's page."
          />
          {preview.count > 0 && (
            <StepNames
              label={undo ? "Undoes, in this order" : "Would undo"}
              names={preview.steps}
              count={preview.count}
            />
          )}
        </>
      )}
    </>
  );
  return { undo, fields };
}
