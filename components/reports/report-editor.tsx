"use client";

import type { ReportDetail } from "@/lib/features/reports/model/api";
import { toParamsSchema, type Param } from "@/lib/features/reports/model/params";
import { lineIn } from "@/lib/features/reports/model/statement";
import { isRecord } from "@/lib/model/is-record";
import { plural } from "@/lib/model/text/words";
import { ArrowLeft, CalendarClock, Database, Save, Trash2, Undo2 } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { api, ApiError } from "../api/client";
import { useAction } from "../api/use-action";
import { useLive } from "../api/use-live";
import {
  Button,
  ButtonLink,
  closeDialog,
  ConfirmDialog,
  DialogButton,
  Field,
  Input,
  Kbd,
  Notice,
  Page,
  Panel,
  Time,
  useUnsavedWork,
} from "../ui";
import { contentOf, editOf, unsavedEdits, type Edit } from "./draft";
import { OffPanel } from "./off-panel";
import { ParamsPanel } from "./params-panel";
import { PreviewPanel } from "./preview-panel";
import { SqlInput } from "./sql-input";
import { TablesDialog } from "./tables-dialog";
import { subscribeUrl, useOpened } from "./use-opened";
import { usePreview } from "./use-preview";
import { isForceable, VersionsPanel } from "./versions-panel";

/** The version that a colleague has saved, if that is why a save was refused. */
function newerIn(error: unknown): number | undefined {
  const current = error instanceof ApiError ? error.details.current : undefined;
  return isRecord(current) && typeof current.version === "number" ? current.version : undefined;
}

function DeleteDialog({ name, onDeleted }: { name: string; onDeleted: () => void }): ReactNode {
  return (
    <ConfirmDialog
      destructive
      title={`Delete ${name}?`}
      confirmLabel="Delete report"
      onConfirm={() => api.delete("/reports/:name", { params: { name } })}
      success={`Deleted ${name}`}
      onDone={() => {
        closeDialog();
        onDeleted();
      }}
    >
      <p>Its versions go with it. A report cannot be deleted while a subscription uses it.</p>
    </ConfirmDialog>
  );
}

/** Until something is typed, it follows what colleagues save. */
export function ReportEditor({ stored }: { stored: ReportDetail | undefined }): ReactNode {
  const [, open] = useOpened();
  const status = useLive("/reports").data?.savedReports;
  const [typed, setTyped] = useState(unsavedEdits.get(stored?.name));
  const [resets, setResets] = useState(0);
  /** The SQL that the server last judged, so that a fault's line is marked only in that. */
  const [judged, setJudged] = useState<{ sql: string; by: "save" | "preview" }>();
  const previewForm = useRef<HTMLFormElement>(null);
  const edit = typed ?? editOf(stored);
  const content = contentOf(edit);
  const edited = JSON.stringify(content) !== JSON.stringify(contentOf(editOf(stored)));
  useUnsavedWork(edited, () => open(null));

  function change(changes: Partial<Edit>): void {
    const next = { ...edit, ...changes };
    unsavedEdits.set(stored?.name, next);
    setTyped(next);
  }
  function reset(): void {
    unsavedEdits.delete(stored?.name);
    setTyped(undefined);
    setJudged(undefined);
    setResets(resets + 1);
  }
  const changeParam = (param: Param): void =>
    change({
      params: edit.params.some(({ name }) => name === param.name)
        ? edit.params.map((each) => (each.name === param.name ? param : each))
        : content.params.map((each) => (each.name === param.name ? param : each)),
    });

  const save = useAction(
    (insist: { version?: number; force?: boolean } = {}) => {
      setJudged({ sql: edit.sql, by: "save" });
      if (!stored) return api.post("/reports", { body: content });
      if (insist.version) change({ version: insist.version });
      return api.patch("/reports/:name", {
        params: { name: stored.name },
        body: { ...content, version: edit.version, ...insist },
      });
    },
    {
      quietErrors: true,
      success: ({ name, version }) => `Saved version ${version} of ${name}`,
      onSuccess(saved) {
        unsavedEdits.delete(stored?.name);
        setTyped(editOf(saved));
        if (saved.name !== stored?.name) open({ name: saved.name }, "replace");
      },
    },
  );
  // What was saved is shown until the page has read it back.
  if (typed && !edited && typed.version <= (stored?.version ?? -1) && !unsavedEdits.has(stored?.name))
    setTyped(undefined);

  const preview = usePreview();
  const runPreview: typeof preview.run = (...asked) => {
    setJudged({ sql: edit.sql, by: "preview" });
    preview.run(...asked);
  };
  const refusal = judged?.by === "save" ? save.error : null;
  const fault = judged?.sql === edit.sql ? (refusal ?? preview.error) : null;
  const newer = newerIn(refusal);

  const actions = (
    <>
      <Button variant="ghost" icon={ArrowLeft} onClick={() => open(null)}>
        All reports
      </Button>
      {edited && (
        <Button icon={Undo2} onClick={reset}>
          Discard changes
        </Button>
      )}
      {stored && !edited && (
        <>
          <DialogButton
            variant="danger"
            icon={Trash2}
            dialog={<DeleteDialog name={stored.name} onDeleted={() => open(null)} />}
          >
            Delete
          </DialogButton>
          <ButtonLink variant="primary" icon={CalendarClock} href={subscribeUrl(stored.name)}>
            Subscribe
          </ButtonLink>
        </>
      )}
      {(edited || !stored) && (
        <Button variant="primary" type="submit" form="report" icon={Save} busy={save.busy}>
          Save
        </Button>
      )}
    </>
  );
  const description = stored?.saved ? (
    <>
      Version {stored.version}, saved by {stored.saved.by}, <Time at={stored.saved.at} />.{" "}
      {stored.subscriptions > 0 && `Used by ${plural(stored.subscriptions, "subscription")}. `}
      {edited && "You have unsaved changes."}
    </>
  ) : (
    "Write a query, preview its rows, and save it. Then it can be subscribed to."
  );
  const insist = (newer ?? isForceable(refusal)) && (
    <Button size="sm" busy={save.busy} onClick={() => save.run(newer ? { version: newer } : { force: true })}>
      {newer ? "Save mine over it" : "Save anyway"}
    </Button>
  );

  return (
    <Page title={stored?.name ?? "New report"} description={description} actions={actions}>
      {status && !status.on && <OffPanel status={status} />}
      {refusal && (
        <Notice tone="bad" action={insist}>
          {refusal.message}
        </Notice>
      )}
      {!refusal && edited && stored?.saved && edit.version < (stored.version ?? 0) && (
        <Notice tone="warn">
          {stored.saved.by} has saved version {stored.version} since you began. You can view it under
          Versions.
        </Notice>
      )}
      <form
        id="report"
        className="grid items-start gap-4 lg:grid-cols-[minmax(0,1fr)_21rem]"
        onSubmit={(event) => {
          event.preventDefault();
          save.run();
        }}
      >
        <Panel>
          <div className="flex flex-col gap-3">
            <div className="grid gap-3 md:grid-cols-[2fr_3fr]">
              <Field
                label="Name"
                hint={stored && content.name !== stored.name && "Its subscriptions follow the new name"}
              >
                <Input required value={edit.name} onChange={({ target }) => change({ name: target.value })} />
              </Field>
              <Field label="Description">
                <Input
                  value={edit.description}
                  onChange={({ target }) => change({ description: target.value })}
                />
              </Field>
            </div>
            <div className="relative">
              <Field
                label="SQL"
                name="sql"
                hint={
                  <>
                    One query, which can only read. <Kbd>Ctrl</Kbd> <Kbd>Enter</Kbd> previews it
                  </>
                }
              >
                <SqlInput
                  value={edit.sql}
                  onChange={(sql) => change({ sql })}
                  onRun={() => previewForm.current?.requestSubmit()}
                  faultyLine={fault ? lineIn(fault.message) : undefined}
                />
              </Field>
              <DialogButton
                size="sm"
                variant="ghost"
                needs="analyst"
                icon={Database}
                className="absolute -top-1 right-0"
                dialog={
                  <TablesDialog
                    onPick={(query) =>
                      change({ sql: [edit.sql.trimEnd(), query].filter(Boolean).join("\n") })
                    }
                  />
                }
              >
                Tables
              </DialogButton>
            </div>
          </div>
        </Panel>
        <ParamsPanel key={`${resets} ${edit.version}`} params={content.params} onChange={changeParam} />
      </form>
      <PreviewPanel
        preview={{ ...preview, run: runPreview }}
        subject={{ draft: { sql: content.sql, params: content.params } }}
        schema={toParamsSchema(content.params)}
        formRef={previewForm}
      />
      {stored && <VersionsPanel report={stored} edited={edited} onRestored={reset} />}
    </Page>
  );
}
