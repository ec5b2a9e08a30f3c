import { TOKEN_ROLES, type TokenRole } from "@/lib/server/access/model/session";
import type { CreatedToken, Token } from "@/lib/server/access/model/tokens";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import {
  Button,
  closeDialog,
  Code,
  ConfirmDialog,
  CopyButton,
  Dialog,
  Field,
  Input,
  Notice,
  RelativeTime,
  Select,
  useForm,
} from "../ui";
import { RoleChoice } from "./role-choice";

const LIFETIMES = [
  { value: "", label: "Never" },
  { value: "1d", label: "In a day" },
  { value: "30d", label: "In 30 days" },
  { value: "90d", label: "In 90 days" },
  { value: "365d", label: "In a year" },
];

function ShownOnce({ created: { name, token } }: { created: CreatedToken }): ReactNode {
  return (
    <Dialog shownOnce title={`Token ${name}`} footer={<Button onClick={closeDialog}>Done</Button>}>
      <Notice tone="warn">Copy it now. Only its hash is stored, so it cannot be shown again.</Notice>
      <div className="flex items-center gap-2 rounded-md border bg-sunken py-1.5 pr-1.5 pl-3">
        <code className="grow font-mono text-xs break-all select-all">{token}</code>
        <CopyButton what="token" text={() => token} />
      </div>
      <p className="text-muted">
        Send it in the header <Code>{"Authorization: Bearer <token>"}</Code>.
      </p>
    </Dialog>
  );
}

export function CreateTokenDialog(): ReactNode {
  const { form, bind } = useForm({ name: "", expiresIn: "" });
  const [role, setRole] = useState<TokenRole>("enqueue");
  const [created, setCreated] = useState<CreatedToken>();
  if (created) return <ShownOnce created={created} />;
  const body = { name: form.name.trim(), role, expiresIn: form.expiresIn || null };
  return (
    <ConfirmDialog
      title="Create an API token"
      confirmLabel="Create token"
      needs="admin"
      onConfirm={() => api.post("/tokens", { body })}
      onDone={setCreated}
    >
      <Field label="Name" hint="What uses it. The audit log shows this name.">
        <Input required {...bind("name")} />
      </Field>
      <RoleChoice roles={TOKEN_ROLES} value={role} onChange={setRole} />
      <Field label="Expires" name="expiresIn">
        <Select {...bind("expiresIn")} options={LIFETIMES} />
      </Field>
    </ConfirmDialog>
  );
}

export function RevokeTokenDialog({ token: { id, name, lastUsedAt } }: { token: Token }): ReactNode {
  const what = name === null ? "the sign-in link" : `token ${name}`;
  return (
    <ConfirmDialog
      title={`Revoke ${what}`}
      confirmLabel="Revoke token"
      needs="admin"
      destructive
      onConfirm={() => api.delete("/tokens/:id", { params: { id } })}
      success={`Revoked ${what}`}
    >
      <p>
        Whatever uses it is refused from now on, and any browser that signed in with it is signed out.{" "}
        {lastUsedAt ? (
          <>
            It was last used <RelativeTime at={lastUsedAt} />.
          </>
        ) : (
          "It has never been used."
        )}
      </p>
    </ConfirmDialog>
  );
}
