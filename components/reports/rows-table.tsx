import type { Preview } from "@/lib/features/reports/model/api";
import { cutShort } from "@/lib/model/text/words";
import clsx from "clsx";
import type { ReactNode } from "react";

const KINDS: Record<string, string> = { timestamp: "time", instant: "time, UTC", json: "JSON" };

/** A report may have any number of columns, so it scrolls where a `DataTable` would fold. */
export function RowsTable({ preview: { columns, rows } }: { preview: Preview }): ReactNode {
  const cellOf = (at: number): string =>
    clsx("px-3 py-1.5", columns[at]?.kind === "number" ? "text-right" : "text-left");
  return (
    <div role="group" aria-label="Rows" tabIndex={0} className="max-h-112 overflow-auto -outline-offset-2">
      <table
        translate="no"
        className="w-full border-separate border-spacing-0 whitespace-nowrap tabular-nums"
      >
        <thead className="sticky top-0 bg-canvas">
          <tr>
            {columns.map(({ name, kind }, at) => (
              <th key={name} scope="col" className={clsx(cellOf(at), "border-b font-medium")}>
                {name} <span className="text-xs font-normal text-muted">{KINDS[kind] ?? kind}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index} className="hover:bg-sunken">
              {row.map((cell, at) => (
                <td
                  key={at}
                  title={cell && cell.length > 40 ? cutShort(cell, 1000) : undefined}
                  className={clsx(cellOf(at), "max-w-sm truncate border-b")}
                >
                  {cell === null ? <span className="text-muted italic">null</span> : cutShort(cell, 200)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && (
        <p className="px-3 py-6 text-center text-muted">
          It has no rows. A subscription skips an empty report, unless told otherwise.
        </p>
      )}
    </div>
  );
}
