import { messageOf } from "@/lib/model/errors";
import { inLabels } from "@/lib/model/text/field-labels";
import clsx from "clsx";
import { CircleAlert, Inbox, RotateCw, SearchX, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";
import { Panel } from "./panel";

export function Loading({ rows = 5 }: { rows?: number }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="flex animate-pulse flex-col gap-4 p-4">
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className="flex gap-4">
          <div className="h-4 w-1/6 rounded bg-sunken" />
          <div className={clsx("h-4 rounded bg-sunken", row % 2 ? "w-1/3" : "w-1/2")} />
          <div className="ml-auto h-4 w-1/8 rounded bg-sunken" />
        </div>
      ))}
    </div>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  /** How to fill the view. */
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, children, action }: EmptyProps): ReactNode {
  return (
    <div className="flex flex-col items-center gap-1 px-4 py-12 text-center">
      <Icon aria-hidden className="mb-2 size-9 rounded-full bg-sunken p-2 text-muted" />
      <p className="font-semibold">{title}</p>
      {children && <div className="max-w-md wrap-anywhere text-muted">{children}</div>}
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

/** The empty state of a filtered list. With `more`, the search has read only a stretch of it so far. */
export function NoMatch({ filters, more }: { filters: { clear: () => void }; more?: boolean }): ReactNode {
  return (
    <Empty
      icon={SearchX}
      title={more ? "No match so far" : "Nothing matches these filters"}
      action={<Button onClick={filters.clear}>Show everything</Button>}
    >
      {more && "A search reads one stretch at a time. Go on to the next page, or narrow it by task or time."}
    </Empty>
  );
}

/** `Empty`, unless it is the filters that leave nothing. */
export function EmptyList({
  filters,
  ...empty
}: EmptyProps & { filters: { active: boolean; clear: () => void } }): ReactNode {
  return filters.active ? <NoMatch filters={filters} /> : <Empty {...empty} />;
}

const FILTERS = [
  { label: "Search", names: ["q"] },
  { label: "From", names: ["from"] },
  { label: "To", names: ["to"] },
];

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => void }): ReactNode {
  const retry = onRetry && (
    <Button icon={RotateCw} onClick={onRetry}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This could not be loaded" action={retry}>
        {inLabels(messageOf(error), FILTERS).message}
      </Empty>
    </div>
  );
}

/** The part of a TanStack query that `Loaded` reads. */
export interface Loadable<T> {
  data: T | undefined;
  error: unknown;
  refetch: () => unknown;
}

interface LoadedProps<T> {
  query: Loadable<T>;
  rows?: number;
  /** With none, it only stands in for data that has not come. */
  children?: (data: T) => ReactNode;
}

/** Loading, then the data. Once there is data it stays through a failed refetch, and the header says so. */
export function Loaded<T>({ query, rows, children }: LoadedProps<T>): ReactNode {
  if (query.data !== undefined) return children?.(query.data);
  if (query.error) return <ErrorState error={query.error} onRetry={() => void query.refetch()} />;
  return <Loading rows={rows} />;
}

export function LoadedPanel<T>(props: LoadedProps<T>): ReactNode {
  return (
    <Panel flush>
      <Loaded {...props} />
    </Panel>
  );
}
