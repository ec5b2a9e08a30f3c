import type { Message } from "@/lib/features/steps/model/api";
import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import {
  figureColumn,
  NoMatch,
  PagedTable,
  Panel,
  RelativeTime,
  SearchFilter,
  Time,
  useFilters,
  type Column,
} from "../ui";

const COLUMNS: Column<Message>[] = [
  {
    header: "Key",
    width: 240,
    cell: ({ key }) => (
      <span translate="no" title={key} className="font-medium">
        {key}
      </span>
    ),
  },
  {
    header: "Data",
    minWidth: 200,
    phone: "last",
    cell: ({ dataPreview }) => (
      <code title={dataPreview} className="truncate font-mono text-xs text-muted">
        {dataPreview}
      </code>
    ),
  },
  figureColumn("Sent", 128, ({ sentAt }) => <Time at={sentAt} />),
  figureColumn("Expires", 128, ({ expiresAt }) => <RelativeTime at={expiresAt} />),
];

/** The messages that no job has taken. Nothing, when there are none. */
export function MessagesPanel(): ReactNode {
  // The page's own `cursor` belongs to its list of jobs.
  const [cursor, setCursor] = useQueryState("messagesFrom", parseAsString);
  const own = useFilters(["messageKey"]);
  const filters: typeof own = {
    ...own,
    cursor: cursor ?? undefined,
    setCursor: (to) => void setCursor(to),
    set(changes) {
      own.set(changes);
      void setCursor(null);
    },
  };
  const query = useLive("/messages", {
    query: { key: filters.values.messageKey, cursor: filters.cursor, limit: 10 },
    everyMs: 500,
  });
  if (!query.data?.items.length && !query.isPlaceholderData && !filters.active && !cursor) return null;
  return (
    <Panel
      title="Messages not taken"
      note="No job waits for these keys yet"
      actions={<SearchFilter filters={filters} name="messageKey" label="A message's whole key" secondary />}
      flush
    >
      <PagedTable
        label="Messages"
        query={query}
        filters={filters}
        columns={COLUMNS}
        empty={<NoMatch filters={filters} />}
      />
    </Panel>
  );
}
