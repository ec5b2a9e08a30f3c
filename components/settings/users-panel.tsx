import { actorOfUser } from "@/lib/server/access/model/actors";
import type { User } from "@/lib/server/access/model/users";
import { KeyRound, Plus, Shield, Trash2, Users } from "lucide-react";
import type { ReactNode } from "react";
import { actorUrl } from "../api/url";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";
import {
  actionsColumn,
  DialogButton,
  Empty,
  figureColumn,
  Link,
  Menu,
  showDialog,
  Time,
  type Column,
  type MenuItem,
} from "../ui";
import { AdminTable } from "./admin-table";
import { ROLE_WORDS } from "./role-choice";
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
      <Link href={actorUrl(actorOfUser(name))} className="font-medium">
        {name}
      </Link>
    ),
  },
  { header: "Role", width: 130, cell: ({ role }) => ROLE_WORDS[role].name },
  { header: "Signs in with", width: 170, cell: (user) => (user.hasPassword ? "Password" : "Single sign-on") },
  figureColumn("Sessions", 150, ({ sessions }) => sessions),
  figureColumn("Last seen", 170, ({ lastSeenAt: at }) => (at ? <Time at={at} /> : "Never")),
  actionsColumn(100, (user) => <Menu label={`Actions for ${user.name}`} items={actionsOn(user)} />),
];

export function UsersPanel(): ReactNode {
  const query = useLive("/users", { enabled: useSession()?.role === "admin" });
  const sso = useLive("/access").data?.sso;
  const others = sso?.defaultRole ? `anyone else gets the role ${sso.defaultRole}` : "only these users";
  const first = query.data?.items.every(({ role }) => role !== "admin") ?? false;
  const add = (
    <DialogButton size="sm" icon={Plus} needs="admin" dialog={<AddUserDialog first={first} />}>
      Add user
    </DialogButton>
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
      rowId="name"
      empty={empty}
    />
  );
}
