"use client";

import type { ReportDetail, Version } from "@/lib/features/reports/model/api";
import { useState, type ReactNode } from "react";
import { api, ApiError } from "../api/client";
import { useLive } from "../api/use-live";
import {
  actionsColumn,
  Badge,
  Checkbox,
  closeDialog,
  ConfirmDialog,
  DialogButton,
  None,
  Notice,
  PagedTable,
  Panel,
  Time,
  useFilters,
  type Column,
} from "../ui";

export const isForceable = (error: unknown): boolean =>
  error instanceof ApiError && error.details.forceable === true;

interface VersionsProps {
  report: ReportDetail;
  /** Whether the editor has changes, which a restore drops. */
  edited: boolean;
  onRestored: () => void;
}

function VersionDialog({ report, edited, onRestored, shown }: VersionsProps & { shown: Version }): ReactNode {
  const [force, setForce] = useState<boolean>();
  const { name, version } = report;
  const current = new Set(report.sql?.split("\n"));
  const restore = (): Promise<ReportDetail> =>
    api
      .post("/reports/:name/restore", {
        params: { name },
        body: { from: shown.version, version: version ?? 1, force },
      })
      .catch((error: unknown) => {
        if (isForceable(error)) setForce(false);
        throw error;
      });
  return (
    <ConfirmDialog
      wide
      title={`Version ${shown.version} of ${name}`}
      confirmLabel={`Restore version ${shown.version}`}
      disabled={shown.version === version}
      onConfirm={restore}
      success={`Restored version ${shown.version} of ${name}`}
      onDone={() => {
        onRestored();
        closeDialog();
      }}
    >
      <p className="text-muted">
        Saved by {shown.saved.by}, <Time at={shown.saved.at} />.
        {shown.version !== version &&
          " Lines that the newest version lacks are marked. Restoring it saves it as a new version."}
      </p>
      {shown.description && <p className="wrap-anywhere">{shown.description}</p>}
      <pre
        translate="no"
        className="shrink-0 rounded-md bg-sunken p-3 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap"
      >
        {shown.sql
          .split("\n")
          .map((line, at) =>
            current.has(line) ? (
              `${line}\n`
            ) : (
              <mark key={at} className="block bg-warn-soft text-ink">{`${line}\n`}</mark>
            ),
          )}
      </pre>
      {shown.params.length > 0 && (
        <p className="wrap-anywhere">
          Parameters: {shown.params.map((param) => `${param.name} (${param.type})`).join(", ")}
        </p>
      )}
      {edited && shown.version !== version && (
        <Notice tone="warn">Your unsaved changes would be dropped.</Notice>
      )}
      {force !== undefined && (
        <Checkbox
          label="Restore it anyway"
          checked={force}
          onChange={({ target }) => setForce(target.checked)}
        />
      )}
    </ConfirmDialog>
  );
}

export function VersionsPanel(props: VersionsProps): ReactNode {
  const { name, version: newest } = props.report;
  const filters = useFilters([]);
  const query = useLive("/reports/:name/versions", {
    params: { name },
    query: { cursor: filters.cursor, limit: 10 },
    about: name,
  });
  const columns: Column<Version>[] = [
    {
      header: "Version",
      width: 130,
      cell: ({ version }) => (
        <>
          {version} {version === newest && <Badge tone="ok">In use</Badge>}
        </>
      ),
    },
    { header: "Saved", width: 170, cell: ({ saved }) => <Time at={saved.at} /> },
    { header: "By", width: 180, cell: ({ saved }) => saved.by },
    {
      header: "Note",
      wrap: true,
      cell: (row) => row.note ?? (row.name === name ? <None /> : `Named ${row.name}`),
    },
    actionsColumn(80, (shown) => (
      <DialogButton
        size="sm"
        aria-label={`View version ${shown.version}`}
        dialog={<VersionDialog {...props} shown={shown} />}
      >
        View
      </DialogButton>
    )),
  ];
  return (
    <Panel flush title="Versions" note="Subscriptions run the newest.">
      <PagedTable query={query} filters={filters} label="Versions" columns={columns} rowId="version" />
    </Panel>
  );
}
