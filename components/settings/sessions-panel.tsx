import type { ListedSession } from "@/lib/server/access/model/session";
import { MonitorSmartphone } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";
import {
  actionsColumn,
  Badge,
  ConfirmDialog,
  DialogButton,
  Empty,
  figureColumn,
  PagedTable,
  Panel,
  Time,
  useFilters,
  type Column,
} from "../ui";

// In the order of testing, since each claims to be those after it.
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = {
  Android: "Android",
  iPhone: "iPhone",
  iPad: "iPad",
  Windows: "Windows",
  Mac: "macOS",
  Linux: "Linux",
};

function describeBrowser(userAgent: string): string {
  const names = [BROWSERS, SYSTEMS].flatMap(
    (known) => Object.entries(known).find(([mark]) => userAgent.includes(mark))?.[1] ?? [],
  );
  return names.join(" on ") || userAgent || "Unknown";
}

function RevokeDialog({
  session: { id, actor, address, userAgent, current },
}: {
  session: ListedSession;
}): ReactNode {
  return (
    <ConfirmDialog
      title={`Revoke a session of ${actor}`}
      confirmLabel="Revoke session"
      needs="viewer"
      destructive
      onConfirm={() => api.delete("/sessions/:id", { params: { id } })}
      success="Revoked the session"
    >
      <p className="wrap-anywhere">
        This signs out{" "}
        {current ? "the browser that you are using" : `${describeBrowser(userAgent)} at ${address}`}.
      </p>
    </ConfirmDialog>
  );
}

const COLUMNS: Column<ListedSession>[] = [
  {
    header: "Signed in as",
    cell: ({ actor, current }) => (
      <>
        <span className="font-medium">{actor}</span> {current && <Badge>This browser</Badge>}
      </>
    ),
  },
  {
    header: "Browser",
    width: 170,
    cell: ({ userAgent }) => <span title={userAgent}>{describeBrowser(userAgent)}</span>,
  },
  { header: "Address", width: 150, cell: ({ address }) => address },
  figureColumn("Expires", 170, ({ expiresAt }) => <Time at={expiresAt} />),
  figureColumn("Last seen", 170, ({ lastSeenAt }) => <Time at={lastSeenAt} />),
  actionsColumn(100, (session) => (
    <DialogButton
      size="sm"
      variant="danger"
      needs="viewer"
      aria-label={`Revoke session ${session.id} of ${session.actor}`}
      dialog={<RevokeDialog session={session} />}
    >
      Revoke
    </DialogButton>
  )),
];

export function SessionsPanel(): ReactNode {
  const filters = useFilters([]);
  const query = useLive("/sessions", { query: { limit: 20, cursor: filters.cursor } });
  const empty = (
    <Empty icon={MonitorSmartphone} title="No sessions">
      Signing in with a password or a token starts one. Single sign-on needs none.
    </Empty>
  );
  return (
    <Panel title="Sessions" note={useSession()?.role === "admin" ? "Everyone's" : "Your own"} flush>
      <PagedTable
        query={query}
        filters={filters}
        loadingRows={2}
        label="Sessions"
        columns={COLUMNS}
        empty={empty}
      />
    </Panel>
  );
}
