import { actorOfUser } from "@/lib/server/access/model/actors";
import type { User } from "@/lib/server/access/model/users";
import { KeyRound, Plus, Shield, Trash2, Users } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { Button, Empty, Link, Menu, showDialog, Time, type Column, type MenuItem } from "../ui";
import { AdminTable } from "./admin-table";
import { ROLE_WORDS } from "./role-choice";
import { useAccess, useIsAdmin } from "./use-settings";
import { AddUserDialog, RemoveUserDialog, RoleDialog, SetPasswordDialog } from "./user-dialogs";

function actionsOn(user: User): MenuItem[] {
  return [
    { label: "Change role", icon: Shield, onSelect: () => showDialog(<RoleDialog user={user} />) },
    { label: "Set password", icon: KeyRound, onSelect: () => showDialog(<SetPasswordDialog user={user} />) },
    {
      label: "Remove",
      icon: Trash2,
      danger: true,
      onSelect: () => showDialog(<RemoveUserDialog user={user} />),
    },
  ];
}

const COLUMNS: Column<User>[] = [
  {
    header: "User",
    cell: ({ name }) => (
      <Link href={url("/audit", { query: { actor: actorOfUser(name) } })} className="font-medium">
        {name}
      </Link>
    ),
  },
  { header: "Role", width: 130, cell: ({ role }) => ROLE_WORDS[role].name },
  { header: "Signs in with", width: 170, cell: (user) => (user.hasPassword ? "Password" : "Single sign-on") },
  { header: "Sessions", width: 150, align: "right", cell: ({ sessions }) => sessions },
  {
    header: "Last seen",
    width: 170,
    align: "right",
    cell: ({ lastSeenAt: at }) => (at ? <Time at={at} /> : "Never"),
  },
  {
    header: "Actions",
    width: 100,
    actions: true,
    cell: (user) => <Menu label={`Actions for ${user.name}`} items={actionsOn(user)} />,
  },
];

export function UsersPanel(): ReactNode {
  const query = useLive("/users", { enabled: useIsAdmin() });
  const sso = useAccess().data?.sso;
  const others = sso?.defaultRole ? `anyone else gets the role ${sso.defaultRole}` : "only these users";
  const first = query.data?.items.every(({ role }) => role !== "admin") ?? false;
  const add = (
    <Button size="sm" icon={Plus} needs="admin" onClick={() => showDialog(<AddUserDialog first={first} />)}>
      Add user
    </Button>
  );
  const empty = (
    <Empty icon={Users} title="Everyone shares the admin token">
      Add a user for each person, so that the audit log names them and each has only the role that they need.
    </Empty>
  );
  return (
    <AdminTable
      label="Users"
      note={sso && `Single sign-on by ${sso.header}: ${others}`}
      actions={add}
      query={query}
      columns={COLUMNS}
      rowId={({ name }) => name}
      empty={empty}
    />
  );
}
