import type { Token } from "@/lib/server/access/model/tokens";
import { Clock, KeySquare, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { Badge, Button, Empty, Link, showDialog, Time, type Column } from "../ui";
import { AdminTable } from "./admin-table";
import { ROLE_WORDS } from "./role-choice";
import { CreateTokenDialog, RevokeTokenDialog } from "./token-dialogs";
import { useIsAdmin } from "./use-settings";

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
        <Link href={url("/audit", { query: { actor: `token:${name}` } })} className="font-medium">
          {name}
        </Link>
      ),
  },
  { header: "Role", width: 130, cell: ({ role }) => ROLE_WORDS[role].name },
  { header: "Created by", width: 150, cell: ({ createdBy }) => createdBy },
  { header: "Expires", width: 170, align: "right", cell: expiry },
  {
    header: "Last used",
    width: 170,
    align: "right",
    cell: ({ lastUsedAt: at }) => (at ? <Time at={at} /> : "Never"),
  },
  {
    header: "Actions",
    width: 100,
    actions: true,
    cell: (token) => (
      <Button
        size="sm"
        variant="danger"
        aria-label={`Revoke ${token.name ?? "the sign-in link"}`}
        onClick={() => showDialog(<RevokeTokenDialog token={token} />)}
      >
        Revoke
      </Button>
    ),
  },
];

export function TokensPanel(): ReactNode {
  const query = useLive("/tokens", { enabled: useIsAdmin() });
  const create = (
    <Button size="sm" icon={Plus} needs="admin" onClick={() => showDialog(<CreateTokenDialog />)}>
      Create token
    </Button>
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
      rowId={({ id }) => id}
      empty={empty}
    />
  );
}
