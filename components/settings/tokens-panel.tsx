import type { Token } from "@/lib/server/access/model/tokens";
import { Clock, KeySquare, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { actorUrl } from "../api/url";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";
import { actionsColumn, Badge, DialogButton, Empty, figureColumn, Link, Time, type Column } from "../ui";
import { AdminTable } from "./admin-table";
import { ROLE_WORDS } from "./role-choice";
import { CreateTokenDialog, RevokeTokenDialog } from "./token-dialogs";

function expiry({ expired, expiresAt }: Token): ReactNode {
  if (!expired) return expiresAt ? <Time at={expiresAt} /> : "Never";
  return (
    <Badge tone="warn" icon={Clock}>
      Expired
    </Badge>
  );
}

const COLUMNS: Column<Token>[] = [
  {
    header: "Token",
    cell: ({ name, createdAt }) =>
      name === null ? (
        <>
          Sign-in link of <Time at={createdAt} />
        </>
      ) : (
        <Link href={actorUrl(`token:${name}`)} className="font-medium">
          {name}
        </Link>
      ),
  },
  { header: "Role", width: 130, cell: ({ role }) => ROLE_WORDS[role].name },
  { header: "Created by", width: 150, cell: ({ createdBy }) => createdBy },
  figureColumn("Expires", 170, expiry),
  figureColumn("Last used", 170, ({ lastUsedAt: at }) => (at ? <Time at={at} /> : "Never")),
  actionsColumn(100, (token) => (
    <DialogButton
      size="sm"
      variant="danger"
      aria-label={`Revoke ${token.name ?? "the sign-in link"}`}
      dialog={<RevokeTokenDialog token={token} />}
    >
      Revoke
    </DialogButton>
  )),
];

export function TokensPanel(): ReactNode {
  const query = useLive("/tokens", { enabled: useSession()?.role === "admin" });
  const create = (
    <DialogButton size="sm" icon={Plus} needs="admin" dialog={<CreateTokenDialog />}>
      Create token
    </DialogButton>
  );
  const empty = (
    <Empty icon={KeySquare} title="No API tokens">
      Create one for each application or script, with no more than the role that it needs.
    </Empty>
  );
  return (
    <AdminTable
      label="API tokens"
      actions={create}
      query={query}
      columns={COLUMNS}
      rowId="id"
      empty={empty}
    />
  );
}
