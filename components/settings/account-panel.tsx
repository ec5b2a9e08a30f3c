import { KeyRound } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useSession } from "../api/use-session";
import { Badge, Button, ConfirmDialog, Field, Input, Loading, Panel, showDialog } from "../ui";
import { NewPasswordField } from "./password-field";
import { ROLE_WORDS } from "./role-choice";

const VIA = { password: "with a password", token: "with a token", sso: "through single sign-on" };

function ChangePasswordDialog(): ReactNode {
  const [current, setCurrent] = useState("");
  const [password, setPassword] = useState("");
  const [again, setAgain] = useState("");
  const differs = again !== "" && !password.startsWith(again);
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
        <Input
          type="password"
          autoComplete="current-password"
          required
          value={current}
          onChange={(event) => setCurrent(event.target.value)}
        />
      </Field>
      <NewPasswordField value={password} onChange={setPassword} />
      <NewPasswordField
        label="Repeat it"
        name="again"
        value={again}
        onChange={setAgain}
        error={differs ? "The two differ." : null}
      />
      <p className="text-muted">This signs you out of every other browser.</p>
    </ConfirmDialog>
  );
}

export function AccountPanel(): ReactNode {
  const session = useSession();
  const change = session?.via === "password" && (
    <Button size="sm" icon={KeyRound} onClick={() => showDialog(<ChangePasswordDialog />)}>
      Change password
    </Button>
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
