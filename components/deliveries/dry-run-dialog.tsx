"use client";

import type { DryRun } from "@/lib/features/subscriptions/model/for-each";
import { dryRunWarnings, tellDryRun } from "@/lib/features/subscriptions/model/receipts";
import { formatCount } from "@/lib/model/text/words";
import { useQuery } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { api, type BodyAt } from "../api/client";
import { Button, DataTable, Dialog, figureColumn, Loaded, None, Notice, Panel, type Column } from "../ui";
import { tellValues, ValuesLine } from "./row-values";

export interface DryRunDialogProps {
  /** A saved subscription. */
  id?: string;
  /** What a form holds. With `id`, it is laid over what is saved. */
  input?: BodyAt<"POST", "/subscriptions/dry-run">;
  /** For one that is rendered in place, over a form. */
  onClose?: () => void;
}

type Row = DryRun["rows" | "badRows"][number];

const wrapped = (text: string): ReactNode => <span className="wrap-anywhere whitespace-normal">{text}</span>;

const WHO: Column<Row>[] = [
  { header: "To", width: 220, cell: ({ recipient }) => (recipient ? wrapped(recipient) : <None />) },
  figureColumn("Row", 64, ({ number }) => formatCount(number)),
];
const GOOD: Column<DryRun["rows"][number]>[] = [
  ...WHO,
  { header: "Params", cell: ({ params }) => wrapped(tellValues(Object(params))) },
];
const BAD: Column<DryRun["badRows"][number]>[] = [
  ...WHO,
  {
    header: "Fault",
    cell: ({ error, values }) => (
      <>
        {wrapped(error)}
        <ValuesLine values={values} />
      </>
    ),
  },
];

const firstOf = (shown: readonly Row[], count: number): string =>
  shown.length < count
    ? `The first ${formatCount(shown.length)} of ${formatCount(count)}`
    : formatCount(count);

function tellUse({ name, param, isTo }: DryRun["columns"][number]): string {
  if (isTo) return "to is the recipient";
  return param === null
    ? `${name} is only a placeholder`
    : name === param
      ? `${name} is a param`
      : `${name} is the param ${param}`;
}

function Result(found: DryRun): ReactNode {
  const { problem, rows, badRows, good, bad, columns } = found;
  return (
    <>
      <Notice tone={problem ? "bad" : bad > 0 ? "warn" : undefined}>{tellDryRun(found)}</Notice>
      {dryRunWarnings(found).map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {columns.length > 0 && (
        <p className="wrap-anywhere text-muted">Columns: {columns.map(tellUse).join("; ")}.</p>
      )}
      {bad > 0 && (
        <Panel flush title="Bad rows" note={firstOf(badRows, bad)}>
          <DataTable label="Bad rows" columns={BAD} rows={badRows} rowId="number" />
        </Panel>
      )}
      {good > 0 && (
        <Panel flush title="Would be sent" note={firstOf(rows, good)}>
          <DataTable label="Would be sent" columns={GOOD} rows={rows} rowId="number" />
        </Panel>
      )}
    </>
  );
}

/** Who would get what from a data-driven subscription. It runs the list once, and sends nothing. */
export function DryRunDialog({ id, input: body = {}, onClose }: DryRunDialogProps): ReactNode {
  const query = useQuery({
    queryKey: ["dry-run", id, body],
    queryFn: () =>
      id
        ? api.post("/subscriptions/:id/dry-run", { params: { id }, body })
        : api.post("/subscriptions/dry-run", { body }),
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  const again = (
    <Button icon={RotateCw} busy={query.isFetching} onClick={() => void query.refetch()}>
      Read the list again
    </Button>
  );
  return (
    <Dialog wide title="Who would get what" footer={again} onClose={onClose}>
      <Loaded query={query.error ? { ...query, data: undefined } : query}>
        {(found) => <Result {...found} />}
      </Loaded>
    </Dialog>
  );
}
