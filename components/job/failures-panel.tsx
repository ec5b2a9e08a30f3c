import { useState, type ReactNode } from "react";
import { Button, DataTable, Panel, type DataTableProps } from "../ui";

const TITLE = "Failures by error";
const FEW = 4;

type FailuresPanelProps<Group> = Omit<DataTableProps<Group>, "label" | "empty"> & { note?: ReactNode };

/** The first few groups of failures, and the rest on request. Nothing, when there are none. */
export function FailuresPanel<Group>({ rows, note, ...table }: FailuresPanelProps<Group>): ReactNode {
  const [all, setAll] = useState(false);
  if (rows.length === 0) return null;
  const more = rows.length > FEW && (
    <Button size="sm" variant="ghost" onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${rows.length}`}
    </Button>
  );
  return (
    <Panel title={TITLE} note={note} actions={more} flush>
      <DataTable {...table} label={TITLE} rows={all ? rows : rows.slice(0, FEW)} />
    </Panel>
  );
}
