import { useId, type ReactNode } from "react";

interface PanelProps {
  title?: ReactNode;
  /** A few muted words beside the title. */
  note?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list that runs edge to edge. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, note, actions, flush, children }: PanelProps): ReactNode {
  const id = useId();
  return (
    <section
      aria-labelledby={title ? id : undefined}
      className="min-w-0 overflow-clip rounded-lg border bg-surface"
    >
      {title && (
        <div className="flex min-h-10 flex-wrap items-center gap-x-3 gap-y-1 border-b px-3 py-1.5">
          <h2 id={id} className="min-w-0 font-semibold wrap-anywhere">
            {title}
          </h2>
          {note && (
            <div className="min-w-0 text-xs wrap-anywhere text-muted max-md:has-[[role=group]]:order-last">
              {note}
            </div>
          )}
          {actions && <div className="ml-auto flex flex-wrap items-center gap-1.5">{actions}</div>}
        </div>
      )}
      {flush ? children : <div className="p-3">{children}</div>}
    </section>
  );
}
