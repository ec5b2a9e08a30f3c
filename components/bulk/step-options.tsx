import type { JobBulkOptions } from "@/lib/features/jobs/model/jobs";
import { plural } from "@/lib/model/text/words";
import type { BulkAction } from "@/lib/server/bulk/model/api";
import type { ReactNode } from "react";
import { RerunChoice } from "../job/actions/rerun-choice";
import { Checkbox } from "../ui";

interface StepOptionsProps {
  action: BulkAction;
  step: string | undefined;
  /** How many of the jobs have steps, once that is known. */
  count: number | undefined;
  value: JobBulkOptions;
  onChange: (value: JobBulkOptions) => void;
}

/** What a bulk action does about the steps of its jobs. */
export function StepOptions({ action, step, count, value, onChange }: StepOptionsProps): ReactNode {
  const jobs = count === undefined ? "those" : `the ${plural(count, "job")}`;
  if (action !== "rerun")
    return (
      <Checkbox
        checked={value.undo === true}
        onChange={({ target }) => onChange(target.checked ? { undo: true } : {})}
        label="Undo their finished steps"
        hint={`For ${jobs} with steps. Child jobs stop with their parents either way.`}
      />
    );
  if (step !== undefined) return <RerunChoice step={step} value={value} onChange={onChange} />;
  return (
    <Checkbox
      checked={value.fresh === true}
      onChange={({ target }) => onChange(target.checked ? { fresh: true } : {})}
      label="Start afresh"
      hint={`For ${jobs} with steps. Otherwise each keeps those that finished, and resumes where it stopped.`}
    />
  );
}
