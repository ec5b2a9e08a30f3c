import type { ComponentProps, ReactNode } from "react";
import { useRefusal } from "../api/use-session";
import { DataTable, Loaded, Panel, type DataTableProps, type Loadable } from "../ui";

type AdminTableProps<Row> = Omit<DataTableProps<Row>, "rows"> &
  Pick<ComponentProps<typeof Panel>, "note" | "actions"> & { query: Loadable<{ items: Row[] }> };

/** A list that only an admin may read. Anyone else sees why not. */
export function AdminTable<Row>({ query, note, actions, ...table }: AdminTableProps<Row>): ReactNode {
  const refusal = useRefusal("admin");
  return (
    <Panel title={table.label} note={note} actions={actions} flush={!refusal}>
      {refusal ? (
        <p className="text-muted">{refusal}</p>
      ) : (
        <Loaded query={query} rows={2}>
          {({ items }) => <DataTable {...table} rows={items} />}
        </Loaded>
      )}
    </Panel>
  );
}
