import { describeExpectation, type CheckIn } from "@/lib/features/expectations/model/api";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { RelatedFindings } from "../findings/related-findings";
import { DataTable, Panel, RelativeTime, type Column } from "../ui";
import { ExpectationBadge } from "./expectation";

const COLUMNS: Column<CheckIn>[] = [
  { header: "Check-in", minWidth: 160, cell: ({ name }) => <span className="font-medium">{name}</span> },
  { header: "State", width: 120, cell: (checkIn) => <ExpectationBadge expectation={checkIn} /> },
  { header: "Expected", width: 200, wrap: true, cell: describeExpectation },
  { header: "Last ok", width: 130, cell: ({ lastAt }) => (lastAt ? <RelativeTime at={lastAt} /> : "Never") },
  { header: "Due", width: 130, cell: ({ dueAt }) => dueAt && <RelativeTime at={dueAt} /> },
  {
    header: "Last message",
    minWidth: 220,
    phone: "last",
    cell: ({ report }) => <span title={report?.message ?? undefined}>{report?.message}</span>,
  },
];

const isWell = ({ state }: CheckIn): number => Number(state === "met" || state === "pending");

/** Shown only if the config has any. Those in trouble come first. */
export function CheckInsPanel(): ReactNode {
  const items = useLive("/check-ins", { everyMs: 1000 }).data?.items;
  if (!items?.length) return null;
  return (
    <>
      <RelatedFindings about={({ subject }) => subject.type === "check-in"} />
      <Panel title="Check-ins" note="Work that runs elsewhere, and reports here" flush>
        <div className="md:max-h-80 md:overflow-y-auto">
          <DataTable
            label="Check-ins"
            columns={COLUMNS}
            rows={items.toSorted((a, b) => isWell(a) - isWell(b))}
            rowId="name"
          />
        </div>
      </Panel>
    </>
  );
}
