import type { Step } from "@/lib/features/steps/model/api";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import {
  Code,
  ConfirmDialog,
  Field,
  jsonProblem,
  Notice,
  Radio,
  RadioGroup,
  RelativeTime,
  Select,
  Textarea,
  useForm,
} from "../../ui";

interface WaitProps {
  id: string;
  step: Step;
}

export function EndSleepDialog({ id, step: { name, dueAt } }: WaitProps): ReactNode {
  return (
    <ConfirmDialog
      title={`End the sleep of job #${id}?`}
      confirmLabel="End sleep"
      onConfirm={() => api.post("/jobs/:id/end-wait", { params: { id }, body: { step: name } })}
      success={`Ended the sleep ${name}`}
    >
      <p className="wrap-anywhere">
        The job goes on from <strong>{name}</strong> now.{" "}
        {dueAt && (
          <>
            Left alone, it would do so <RelativeTime at={dueAt} />.
          </>
        )}
      </p>
    </ConfirmDialog>
  );
}

export function RetryStepDialog({ id, step: { name, error } }: WaitProps): ReactNode {
  return (
    <ConfirmDialog
      title={`Retry a step of job #${id} now?`}
      confirmLabel="Retry now"
      onConfirm={() => api.post("/jobs/:id/end-wait", { params: { id }, body: { step: name } })}
      success={`The next try of ${name} is due now`}
    >
      <p className="wrap-anywhere">
        <strong>{name}</strong> is tried now, in place of its wait. That uses one of its retries, so mend the
        cause first.
      </p>
      {error && (
        <Notice tone="warn">
          <span className="line-clamp-3">It failed with: {error.message}</span>
        </Notice>
      )}
    </ConfirmDialog>
  );
}

export function AnswerWaitDialog({ id, step }: WaitProps): ReactNode {
  const keys = step.keys ?? [];
  const [timedOut, setTimedOut] = useState(false);
  const { form, bind } = useForm({ key: keys[0] ?? "", data: "{}" });
  const data = form.data.trim() || "null";
  const problem = timedOut ? null : jsonProblem(data);
  const request = timedOut
    ? { body: { step: step.name, timedOut } }
    : { body: { step: step.name, key: form.key }, jsonFields: { data } };
  return (
    <ConfirmDialog
      title={`End the wait of job #${id}`}
      confirmLabel={timedOut ? "Time it out" : "Send message"}
      disabled={problem !== null}
      onConfirm={() => api.post("/jobs/:id/end-wait", { params: { id }, ...request })}
      success={timedOut ? `Timed out the wait ${step.name}` : `Sent the message to ${step.name}`}
    >
      <p className="wrap-anywhere">
        <strong>{step.name}</strong> waits for a message with{" "}
        {keys.length === 1 ? (
          <>
            the key <Code>{form.key}</Code>
          </>
        ) : (
          `one of ${keys.length} keys`
        )}
        .
      </p>
      {step.dueAt !== null && (
        <RadioGroup label="Ending">
          <Radio
            name="ending"
            checked={!timedOut}
            onChange={() => setTimedOut(false)}
            label="Send it a message"
            hint="No other job can take this one."
          />
          <Radio
            name="ending"
            checked={timedOut}
            onChange={() => setTimedOut(true)}
            label="Time it out"
            hint="The job goes on as if no message had come in time."
          />
        </RadioGroup>
      )}
      {!timedOut && keys.length > 1 && (
        <Field label="Key">
          <Select {...bind("key")} options={keys} />
        </Field>
      )}
      {!timedOut && (
        <Field label="Data" hint="JSON" error={problem}>
          <Textarea {...bind("data")} />
        </Field>
      )}
    </ConfirmDialog>
  );
}
