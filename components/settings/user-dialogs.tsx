import { actorOfUser } from "@/lib/server/access/model/actors";
import { LINK_LIFETIME_MINUTES, ROLES, type Role } from "@/lib/server/access/model/session";
import type { User } from "@/lib/server/access/model/users";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useExpectation } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";
import { ConfirmDialog, Field, Input, Notice, useForm } from "../ui";
import { useLastAdmin } from "./last-admin";
import { NewPasswordField } from "./password-field";
import { RoleChoice } from "./role-choice";

function useIsMe(name: string): boolean {
  const session = useSession();
  return session?.via !== "token" && session?.actor === actorOfUser(name);
}

function withArticle(role: Role): string {
  return `${role === "viewer" ? "a" : "an"} ${role}`;
}

/** `first` says that there is no admin yet. */
export function AddUserDialog({ first }: { first: boolean }): ReactNode {
  const sso = useLive("/access").data?.sso;
  const { form, bind } = useForm({ name: "", password: "" });
  const [role, setRole] = useState<Role>(first ? "admin" : "viewer");
  const body = { name: form.name.trim(), role, password: form.password || undefined };
  return (
    <ConfirmDialog
      title="Add a user"
      confirmLabel="Add user"
      needs="admin"
      onConfirm={() => api.post("/users", { body })}
      success={`Added ${body.name}`}
    >
      <Field label="Name" hint={sso && `For single sign-on, as the proxy sends it in ${sso.header}.`}>
        <Input required {...bind("name")} />
      </Field>
      <NewPasswordField
        label="Password"
        {...bind("password")}
        ifEmpty={sso ? "Leave it empty for single sign-on alone." : undefined}
      />
      <RoleChoice roles={ROLES} value={role} onChange={setRole} />
      {first && role === "admin" && (
        <Notice>
          The first admin ends all sign-in links, and signs out the browsers that used one. If this browser
          did, it has {LINK_LIFETIME_MINUTES} minutes more.
        </Notice>
      )}
    </ConfirmDialog>
  );
}

export function RoleDialog({ user: { name, role: opened } }: { user: User }): ReactNode {
  const [role, setRole] = useState(opened);
  const edit = useExpectation({ role: opened });
  const held = edit.expected.role ?? opened;
  const isMe = useIsMe(name);
  const lastAdmin = useLastAdmin(name, "Change the role anyway");
  const save = (): Promise<User> =>
    edit.save((expected) =>
      lastAdmin.guard((query) =>
        api.patch("/users/:name", { params: { name }, query, body: { role, expected } }),
      ),
    );
  return (
    <ConfirmDialog
      title={`Change the role of ${name}`}
      confirmLabel="Change role"
      needs="admin"
      disabled={role === held}
      onConfirm={save}
      success={`${name} is now ${withArticle(role)} (was ${withArticle(held)})`}
    >
      <RoleChoice roles={ROLES} value={role} onChange={setRole} />
      {isMe && role !== held && <Notice tone="warn">This is you. Only another admin can undo it.</Notice>}
      {lastAdmin.offer}
    </ConfirmDialog>
  );
}

export function SetPasswordDialog({ user: { name } }: { user: User }): ReactNode {
  const { form, bind } = useForm({ password: "" });
  return (
    <ConfirmDialog
      title={`Set the password of ${name}`}
      confirmLabel="Set password"
      needs="admin"
      onConfirm={() => api.patch("/users/:name", { params: { name }, body: form })}
      success={`Set the password of ${name}`}
    >
      <NewPasswordField {...bind("password")} />
      <p className="text-muted">This ends their sessions, and any wait after too many wrong passwords.</p>
    </ConfirmDialog>
  );
}

export function RemoveUserDialog({ user: { name, sessions } }: { user: User }): ReactNode {
  const defaultRole = useLive("/access").data?.sso?.defaultRole;
  const lastAdmin = useLastAdmin(name, "Remove them anyway");
  return (
    <ConfirmDialog
      title={`Remove ${name}`}
      confirmLabel="Remove user"
      needs="admin"
      destructive
      onConfirm={() => lastAdmin.guard((query) => api.delete("/users/:name", { params: { name }, query }))}
      success={`Removed ${name}`}
    >
      <p>
        {sessions > 0 &&
          `This ends ${sessions === 1 ? "their session" : `their ${sessions} sessions`} at once. `}
        Their rows in the audit log stay, and so do the tokens that they made.
      </p>
      {useIsMe(name) && <Notice tone="warn">This is you. You will be signed out.</Notice>}
      {defaultRole && (
        <Notice>Single sign-on still gives them the role {defaultRole}, until the proxy refuses them.</Notice>
      )}
      {lastAdmin.offer}
    </ConfirmDialog>
  );
}
