"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { ImportProblem, ImportResult } from "@/lib/model/api/subscriptions";
import { api, ApiError } from "../api/client";
import { Badge } from "../ui/badge";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input } from "../ui/field";
import { formatCount, plural } from "../ui/format";
import { Code, Notice } from "../ui/notice";
import { Loading } from "../ui/states";

const PROBLEMS_SHOWN = 1000;

function upload(bytes: ArrayBuffer | undefined, dryRun: boolean): Promise<ImportResult> {
  return api.post("/subscriptions/import", {
    query: { dryRun },
    file: new Blob([bytes ?? ""], { type: "text/csv" }),
  });
}

export function ImportDialog(): ReactNode {
  const preview = useMutation({
    async mutationFn(file: File) {
      // Read once, so that what is imported is what was previewed.
      const bytes = await file.arrayBuffer();
      return { bytes, result: await upload(bytes, true) };
    },
  });
  const result = preview.data?.result;
  const count = result ? result.created + result.updated - result.unchanged : 0;

  return (
    <ConfirmDialog
      wide
      title="Import subscriptions"
      confirmLabel={count ? `Import ${plural(count, "change")}` : "Import"}
      disabled={count === 0}
      onConfirm={() => upload(preview.data?.bytes, false)}
      success={({ created, updated, unchanged }) =>
        `Imported ${formatCount(created)} new and ${formatCount(updated - unchanged)} changed`
      }
    >
      <p className="text-muted">
        The columns are <Code>name, cron, timezone, task, params, type, to</Code>, and an export shows the
        optional ones. Rows update the subscription of the same name. Nothing is deleted, and nothing is
        stored until you confirm.
      </p>
      <Field label="CSV file">
        <Input
          type="file"
          accept=".csv,.tsv,.txt,text/csv"
          className="cursor-pointer pl-0 file:mr-3 file:h-full file:border-r file:border-edge file:bg-sunken file:px-3 file:font-medium"
          // Choosing the same file again, once it has been corrected, must count as a change.
          onClick={(event) => {
            event.currentTarget.value = "";
            preview.reset();
          }}
          onChange={({ target }) => target.files?.[0] && preview.mutate(target.files[0])}
        />
      </Field>
      {preview.isPending && <Loading rows={3} />}
      {preview.error && <Problems error={preview.error} />}
      {result && <Changes result={result} count={count} />}
    </ConfirmDialog>
  );
}

function Rows({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <ul aria-label={label} tabIndex={0} className="max-h-80 divide-y overflow-y-auto rounded-md border">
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

function Problems({ error }: { error: Error }): ReactNode {
  const problems =
    error instanceof ApiError ? (error.details.problems as ImportProblem[] | undefined) : undefined;
  if (!problems) return <Notice tone="bad">{error.message}</Notice>;
  return (
    <>
      <Notice tone="bad">
        The file has {plural(problems.length, "fault")}, so none of it can be imported.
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

function Changes({ result, count }: { result: ImportResult; count: number }): ReactNode {
  const { created, updated, unchanged, ignoredColumns, changes } = result;
  return (
    <>
      <Notice>
        {formatCount(created)} new, {formatCount(updated - unchanged)} changed and {formatCount(unchanged)}{" "}
        unchanged.
        {count > changes.length && ` These are the first ${changes.length}.`}
      </Notice>
      {ignoredColumns.length > 0 && (
        <Notice tone="warn">These columns will be ignored: {ignoredColumns.join(", ")}.</Notice>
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
