import type { RerunSteps } from "@/lib/model/jobs/steps";
import type { ReactNode } from "react";
import { Radio, RadioGroup } from "../../ui";

interface RerunChoiceProps {
  /** The step to offer a rerun from. */
  step: string | undefined;
  value: RerunSteps;
  onChange: (value: RerunSteps) => void;
}

/** Which finished steps a rerun runs again. */
export function RerunChoice({ step, value, onChange }: RerunChoiceProps): ReactNode {
  return (
    <RadioGroup label="Steps">
      <Radio
        name="steps"
        checked={!value.fresh && value.fromStep === undefined}
        onChange={() => onChange({})}
        label="Resume"
        hint="Keeps what finished and was not undone. A failed step reuses its idempotency key."
      />
      {step !== undefined && (
        <Radio
          name="steps"
          checked={value.fromStep !== undefined}
          onChange={() => onChange({ fromStep: step })}
          label={
            <>
              From step <strong>{step}</strong>
            </>
          }
          hint="Runs it again, and those that began after it had ended, with new keys."
        />
      )}
      <Radio
        name="steps"
        checked={value.fresh === true}
        onChange={() => onChange({ fresh: true })}
        label="Start afresh"
        hint="Runs every step again with a new key, and repeats its side effects."
      />
    </RadioGroup>
  );
}
