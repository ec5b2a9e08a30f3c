"use client";

import { relativeChoices } from "@/lib/features/reports/model/relative";
import type { JsonSchema } from "@/lib/model/config/payload-schema";
import { formatDuration } from "@/lib/model/duration";
import { isRecord } from "@/lib/model/is-record";
import { plural } from "@/lib/model/text/words";
import { Play, Square, Table2 } from "lucide-react";
import { useState, type ReactNode, type Ref } from "react";
import { parseJson } from "../api/parse-json";
import { PayloadForm } from "../payload/payload-form";
import { Button, Empty, Field, Input, jsonProblem, Notice, Panel, useForm } from "../ui";
import { RowsTable } from "./rows-table";
import type { Previewing, Subject } from "./use-preview";

interface PreviewPanelProps {
  preview: Previewing;
  subject: Subject;
  schema: JsonSchema | null;
  /** Submitting it runs the preview. */
  formRef?: Ref<HTMLFormElement>;
}

/** The values whose fields are as they were when the values were entered. */
function stillFitting(text: string, before: JsonSchema | null, now: JsonSchema | null): string {
  const values = jsonProblem(text) ? undefined : parseJson(text);
  const kindOf = (schema: JsonSchema | null, key: string): string | undefined => {
    const field = isRecord(schema?.properties) ? schema.properties[key] : undefined;
    if (!isRecord(field)) return undefined;
    const [given]: unknown[] = Array.isArray(field.anyOf) ? field.anyOf : [field];
    return JSON.stringify(given, ["type", "format", "items"]);
  };
  const kept = Object.entries(isRecord(values) ? values : {}).filter(
    ([key]) => kindOf(now, key) !== undefined && kindOf(now, key) === kindOf(before, key),
  );
  return JSON.stringify(Object.fromEntries(kept), null, 2);
}

export function PreviewPanel({ preview, subject, schema, formRef }: PreviewPanelProps): ReactNode {
  const { form, bind } = useForm({ dueAt: "", timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const [entered, setEntered] = useState({ text: "{}", schema });
  const shape = JSON.stringify(schema);
  const params =
    JSON.stringify(entered.schema) === shape
      ? entered.text
      : stillFitting(entered.text, entered.schema, schema);
  const { result, error, busy } = preview;
  const takesParams = !isRecord(schema?.properties) || Object.keys(schema.properties).length > 0;

  const rows = result && plural(result.preview.rows.length, "row");
  const changed = result && result.of !== JSON.stringify(subject) ? ", before your last change" : "";
  const note =
    result &&
    `${result.preview.more ? "The first " : ""}${rows} in ${formatDuration(result.tookMs)}${changed}`;
  const actions = (
    <>
      {busy && (
        <Button size="sm" icon={Square} onClick={preview.stop}>
          Stop
        </Button>
      )}
      <Button size="sm" type="submit" icon={Play} busy={busy}>
        Preview rows
      </Button>
    </>
  );
  return (
    <form
      ref={formRef}
      className="min-w-0"
      onSubmit={(event) => {
        event.preventDefault();
        const dueAt = form.dueAt ? new Date(form.dueAt).toISOString() : undefined;
        preview.run(subject, { params, dueAt, timezone: form.timezone });
      }}
    >
      <Panel flush title="Preview" note={<span role="status">{note}</span>} actions={actions}>
        {takesParams && (
          <div className="grid gap-3 border-b p-3 lg:grid-cols-[minmax(0,1fr)_14rem]">
            <PayloadForm
              key={shape}
              label="Try it with"
              name="params"
              schema={schema}
              value={params}
              onChange={(text) => setEntered({ text, schema })}
              phrasesOf={relativeChoices}
            />
            <div className="flex flex-col gap-2">
              <Field label="As if due at" name="dueAt" hint="On your own clock. Now, if empty">
                <Input type="datetime-local" {...bind("dueAt")} />
              </Field>
              <Field label="Time zone" name="timezone">
                <Input required {...bind("timezone")} />
              </Field>
            </div>
          </div>
        )}
        {error && (
          <Notice inset tone="bad">
            {error.message}
          </Notice>
        )}
        {result && <RowsTable preview={result.preview} />}
        {!result && !error && (
          <Empty icon={Table2} title={busy ? "Running the query" : "Preview it to see its first rows"}>
            Nothing is saved or sent.
          </Empty>
        )}
      </Panel>
    </form>
  );
}
