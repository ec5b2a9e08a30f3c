import { KeyRound } from "lucide-react";
import { type ReactNode } from "react";
import { api } from "../api/client";
import { useSession } from "../api/use-session";
import { Badge, ConfirmDialog, DialogButton, Field, Input, Loading, Panel, useForm } from "../ui";
import { NewPasswordField } from "./password-field";
import { ROLE_WORDS } from "./role-choice";

const VIA = { password: "with a password", token: "with a token", sso: "through single sign-on" };

function ChangePasswordDialog(): ReactNode {
  const { form, bind } = useForm({ current: "", password: "", again: "" });
  const { current, password, again } = form;
  const mismatch = password.startsWith(again) ? null : "The two differ.";
  return (
    <ConfirmDialog
      title="Change your password"
      confirmLabel="Change password"
      needs="viewer"
      disabled={again !== password}
      onConfirm={() => api.post("/session/password", { body: { current, password } })}
      success="Changed your password"
    >
      <Field label="Current password" name="current">
        <Input type="password" autoComplete="current-password" required {...bind("current")} />
      </Field>
      <NewPasswordField {...bind("password")} />
      <NewPasswordField label="Repeat it" name="again" {...bind("again")} error={mismatch} />
      <p className="text-muted">This signs you out of every other browser.</p>
    </ConfirmDialog>
  );
}

export function AccountPanel(): ReactNode {
  const session = useSession();
  const change = session?.via === "password" && (
    <DialogButton size="sm" icon={KeyRound} dialog={<ChangePasswordDialog />}>
      Change password
    </DialogButton>
  );
  return (
    <Panel title="Your account" actions={change}>
      {session ? (
        <div className="flex flex-col gap-1.5">
          <p className="wrap-anywhere">
            Signed in as <strong className="font-semibold">{session.actor}</strong>, {VIA[session.via]}.
          </p>
          <p className="text-muted">
            <Badge>{ROLE_WORDS[session.role].name}</Badge> {ROLE_WORDS[session.role].may}
          </p>
        </div>
      ) : (
        <Loading rows={1} />
      )}
    </Panel>
  );
}
