"use client";

import {
  type ImportProblem,
  type ImportQuery,
  type ImportResult,
} from "@/lib/features/subscriptions/model/import";
import { tellImport } from "@/lib/features/subscriptions/model/receipts";
import { plural } from "@/lib/model/text/words";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import * as z from "zod";
import { api, ApiError } from "../api/client";
import { Checkbox, Code, ConfirmDialog, Field, Input, Loading, Notice, Select } from "../ui";
import { EncodingField } from "./import-encoding";
import { Changes, Problems } from "./import-preview";

const sheetsSchema = z.array(z.string());

const REFRESH_MS = 5000;
/** Each preview sends the whole file, so that of a large one is refreshed less often. */
const REFRESH_BYTES_PER_MS = 20;

/** A refusal is a preview too. Kept as data, it stays on screen while it is refreshed. */
type Preview = { result: ImportResult; refusal?: undefined } | { result?: undefined; refusal: ApiError };

function upload(bytes: ArrayBuffer | undefined, query: Partial<ImportQuery>): Promise<ImportResult> {
  return api.post("/subscriptions/import", { query, body: new Blob([bytes ?? ""], { type: "text/csv" }) });
}

async function readPreview(bytes: ArrayBuffer | undefined, query: Partial<ImportQuery>): Promise<Preview> {
  try {
    return { result: await upload(bytes, { ...query, dryRun: true }) };
  } catch (error) {
    if (error instanceof ApiError) return { refusal: error };
    throw error;
  }
}

export function ImportDialog(): ReactNode {
  // Read once, so that what is imported is what was previewed.
  const file = useMutation({ mutationFn: (chosen: File) => chosen.arrayBuffer() });
  const bytes = file.data;
  const [encoding, setEncoding] = useState("");
  const [choice, setChoice] = useState<{ sheets: string[]; sheet: string }>();
  const [overwrite, setOverwrite] = useState(false);
  const query = { encoding: encoding || undefined, sheet: choice?.sheet || undefined, overwrite };
  const preview = useQuery({
    queryKey: ["import-preview", file.submittedAt, query],
    queryFn: () => readPreview(bytes, query),
    enabled: bytes !== undefined,
    refetchInterval: REFRESH_MS + (bytes?.byteLength ?? 0) / REFRESH_BYTES_PER_MS,
    gcTime: 0,
  });
  const { result, refusal } = preview.data ?? {};
  const count = result ? result.created + result.changed : 0;
  const problems = refusal?.details.problems as ImportProblem[] | undefined;
  const needsEncoding = refusal?.details.needs === "encoding";
  const sheets = choice?.sheets ?? sheetsSchema.safeParse(refusal?.details.sheets).data;
  const isStale =
    problems?.some(({ conflict }) => conflict) ?? result?.warnings.some(({ kind }) => kind === "stale");
  const failure = file.error ?? preview.error ?? (problems ? undefined : refusal);

  function choose(chosen: File | undefined): void {
    setEncoding("");
    setChoice(undefined);
    setOverwrite(false);
    if (chosen) file.mutate(chosen);
    else file.reset();
  }

  return (
    <ConfirmDialog
      wide
      title="Import subscriptions"
      confirmLabel={count ? `Import ${plural(count, "change")}` : "Import"}
      disabled={count === 0}
      onConfirm={() =>
        upload(bytes, { ...query, plan: result?.plan }).catch(async (error: unknown) => {
          await preview.refetch();
          throw error;
        })
      }
      success={tellImport}
    >
      <p className="text-muted">
        The columns are <Code>name, cron, timezone, task, params, type, to</Code>, and an export shows the
        optional ones. Rows update the subscription of the same name. Nothing is deleted, and nothing is
        stored until you confirm.
      </p>
      <Field label="Excel or CSV file">
        <Input
          type="file"
          accept=".xlsx,.csv,.tsv,.txt,text/csv"
          className="cursor-pointer pl-0 file:mr-3 file:h-full file:border-r file:border-edge file:bg-sunken file:px-3 file:font-medium"
          // Choosing the same file again, once it has been corrected, must count as a change.
          onClick={(event) => {
            event.currentTarget.value = "";
            choose(undefined);
          }}
          onChange={({ target }) => choose(target.files?.[0])}
        />
      </Field>
      {bytes && (needsEncoding || encoding) && (
        <EncodingField bytes={bytes} encoding={encoding} onChange={setEncoding} />
      )}
      {sheets && (
        <Field label="Sheet">
          <Select
            options={sheets.map((value) => ({ value, label: value }))}
            value={choice?.sheet ?? ""}
            onChange={({ target }) => setChoice({ sheets, sheet: target.value })}
          >
            <option value="">Choose…</option>
          </Select>
        </Field>
      )}
      {(isStale || overwrite) && (
        <Checkbox
          label="Overwrite what has been changed since the export"
          hint="Every cell is then taken as it stands, and deleted subscriptions are created again."
          checked={overwrite}
          onChange={(event) => setOverwrite(event.target.checked)}
        />
      )}
      {(file.isPending || preview.isLoading) && <Loading rows={3} />}
      {failure && <Notice tone="bad">{failure.message}</Notice>}
      {problems && <Problems problems={problems} />}
      {result && <Changes result={result} />}
    </ConfirmDialog>
  );
}
