"use client";

import { tellTest, type TestOutcome } from "@/lib/features/subscriptions/model/test-send";
import { messageOf } from "@/lib/model/errors";
import { readWholeNumber } from "@/lib/model/text/typed-input";
import { useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, type BodyAt } from "../api/client";
import { useAction } from "../api/use-action";
import { Button, closeDialog, Dialog, Field, Input, Notice, NumberInput, useForm } from "../ui";

export interface SendTestProps {
  /** A saved subscription. */
  id?: string;
  /** What a form holds. With `id`, it is laid over what is saved. */
  input?: Omit<BodyAt<"POST", "/subscriptions/test">, "to" | "row">;
  /** Offers a choice of row, as an `input` with `forEach` does. */
  dataDriven?: boolean;
}

export function SendTestDialog(props: SendTestProps & { onClose?: () => void }): ReactNode {
  const { id, input, dataDriven = Boolean(input?.forEach), onClose = closeDialog } = props;
  const usual = useQuery({
    queryKey: ["test-address"],
    queryFn: () => api.get("/subscriptions/test-address"),
    gcTime: 0,
  });
  const { form, bind } = useForm({ to: usual.data?.to ?? "", row: "" });
  const [outcome, setOutcome] = useState<TestOutcome>();

  function send(): Promise<TestOutcome> {
    setOutcome(undefined);
    const body = {
      ...input,
      to: form.to.trim() || undefined,
      row: form.row.trim() ? readWholeNumber(form.row) : undefined,
    };
    return id
      ? api.post("/subscriptions/:id/test", { params: { id }, body })
      : api.post("/subscriptions/test", { body });
  }
  const action = useAction(send, { onSuccess: setOutcome, quietErrors: true });

  const footer = (
    <>
      <Button onClick={onClose}>{outcome?.sent ? "Done" : "Back"}</Button>
      <Button type="submit" variant="primary" icon={Send} busy={action.busy}>
        Send test
      </Button>
    </>
  );
  return (
    <Dialog title="Send me a test" footer={footer} onClose={onClose} onSubmit={() => action.run()}>
      <Field
        label="Your address"
        name="to"
        hint="It alone gets the report, marked as a test. No delivery is recorded."
      >
        <Input autoFocus inputMode="email" autoComplete="email" {...bind("to")} />
      </Field>
      {dataDriven && (
        <Field label="Row" hint="Its number in the list. Left empty, it is the first good one.">
          <NumberInput className="w-32" {...bind("row")} />
        </Field>
      )}
      {outcome && <Notice tone={outcome.sent ? "ok" : "bad"}>{tellTest(outcome)}</Notice>}
      {action.error && <Notice tone="bad">{messageOf(action.error)}</Notice>}
    </Dialog>
  );
}
