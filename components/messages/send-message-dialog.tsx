import type { ReactNode } from "react";
import { api } from "../api/client";
import { ConfirmDialog, Field, Input, jsonProblem, Textarea, useForm } from "../ui";

export function SendMessageDialog(): ReactNode {
  const { form, bind } = useForm({ key: "", data: "{}" });
  const data = form.data.trim() || "null";
  const problem = jsonProblem(data);
  return (
    <ConfirmDialog
      title="Send a message"
      confirmLabel="Send message"
      disabled={problem !== null}
      onConfirm={() => api.post("/messages", { body: { key: form.key }, jsonFields: { data } })}
      success={`Sent a message with the key ${form.key}`}
    >
      <Field
        label="Key"
        hint="One job that waits for this key takes it. Until then it is kept, and listed in Triggers."
      >
        <Input required {...bind("key")} />
      </Field>
      <Field label="Data" hint="JSON" error={problem}>
        <Textarea {...bind("data")} />
      </Field>
    </ConfirmDialog>
  );
}
