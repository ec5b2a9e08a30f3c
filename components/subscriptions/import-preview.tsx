"use client";

import {
  describeCounts,
  type ImportProblem,
  type ImportResult,
} from "@/lib/features/subscriptions/model/import";
import { formatCount, plural } from "@/lib/model/text/words";
import clsx from "clsx";
import type { PropsWithChildren, ReactNode } from "react";
import { Badge, Code, Notice } from "../ui";

const PROBLEMS_SHOWN = 1000;

function Rows({ label, short, children }: PropsWithChildren<{ label: string; short?: boolean }>): ReactNode {
  return (
    <ul
      aria-label={label}
      tabIndex={0}
      className={clsx("shrink-0 divide-y overflow-y-auto rounded-md border", short ? "max-h-32" : "max-h-72")}
    >
      {children}
    </ul>
  );
}

function Row({ row, children }: { row: number; children: ReactNode }): ReactNode {
  return (
    <li className="flex gap-3 px-3 py-1.5">
      <span className="w-18 shrink-0 text-muted">Row {formatCount(row)}</span>
      <div className="min-w-0 wrap-anywhere">{children}</div>
    </li>
  );
}

export function Problems({ problems }: { problems: ImportProblem[] }): ReactNode {
  const noun = problems.every(({ conflict }) => conflict) ? "conflict" : "fault";
  return (
    <>
      <Notice tone="bad">
        The file has {plural(problems.length, noun)}, so none of it can be imported.
        {problems.length > PROBLEMS_SHOWN && ` These are the first ${formatCount(PROBLEMS_SHOWN)}.`}
      </Notice>
      <Rows label="Faults">
        {problems.slice(0, PROBLEMS_SHOWN).map(({ row, column, message }, index) => (
          <Row key={index} row={row}>
            {column && <Code>{column}</Code>} {message}
          </Row>
        ))}
      </Rows>
    </>
  );
}

export function Changes({ result }: { result: ImportResult }): ReactNode {
  const { created, changed, ignoredColumns, changes, warnings, warningCount, sheet } = result;
  return (
    <>
      <Notice>
        {sheet !== undefined && `The sheet “${sheet}” has `}
        {describeCounts(result)}.
        {created + changed > changes.length && ` The first ${changes.length} changes are listed.`}
        {warningCount > 0 &&
          ` There ${warningCount === 1 ? "is" : "are"} ${plural(warningCount, "warning")}.`}
        {warningCount > warnings.length && ` Of those, ${warnings.length} are listed.`}
      </Notice>
      {ignoredColumns.length > 0 && (
        <Notice tone="warn">These columns will be ignored: {ignoredColumns.join(", ")}.</Notice>
      )}
      {warnings.length > 0 && (
        <Rows label="Warnings" short>
          {warnings.map(({ row, name, kind, message }) => (
            <Row key={`${row} ${kind}`} row={row}>
              <Badge tone="warn">{kind === "duplicate" ? "Duplicate?" : "Out of date"}</Badge>{" "}
              <span className="font-medium">{name}</span> {message}
            </Row>
          ))}
        </Rows>
      )}
      {changes.length > 0 && (
        <Rows label="Changes">
          {changes.map(({ row, name, fields }) => (
            <Row key={row} row={row}>
              <span className="mr-2 font-medium">{name}</span>
              <Badge tone={fields ? "busy" : "ok"}>{fields ? "Changed" : "New"}</Badge>
              {fields?.map(({ column, from, to }) => (
                <p key={column}>
                  <Code>{column}</Code> <del className="text-muted">{from || "(empty)"}</del> →{" "}
                  <ins className="no-underline">{to || "(empty)"}</ins>
                </p>
              ))}
            </Row>
          ))}
        </Rows>
      )}
    </>
  );
}
