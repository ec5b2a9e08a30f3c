"use client";

import { ArrowLeft, CalendarClock } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Button, ButtonLink, LoadedPanel, Notice, Page } from "../ui";
import { PreviewPanel } from "./preview-panel";
import { ReportEditor } from "./report-editor";
import { subscribeUrl, useOpened } from "./use-opened";
import { usePreview } from "./use-preview";

export function NewReport(): ReactNode {
  return <ReportEditor stored={undefined} />;
}

/** A saved report's editor, or the rows of one that the config has. */
export function OpenedReport({ name }: { name: string }): ReactNode {
  const query = useLive("/reports/:name", { params: { name } });
  const [, open] = useOpened();
  const preview = usePreview();
  const report = query.data;
  if (report?.kind === "saved") return <ReportEditor stored={report} />;

  const actions = (
    <>
      <Button variant="ghost" icon={ArrowLeft} onClick={() => open(null)}>
        All reports
      </Button>
      {report && (
        <ButtonLink variant="primary" icon={CalendarClock} href={subscribeUrl(name)}>
          Subscribe
        </ButtonLink>
      )}
    </>
  );
  return (
    <Page title={name} description={report?.description} actions={actions}>
      {report ? (
        <>
          <Notice>This report is part of the config, and a deploy changes it.</Notice>
          <PreviewPanel preview={preview} subject={{ task: name }} schema={report.paramsSchema} />
        </>
      ) : (
        <LoadedPanel query={query} />
      )}
    </Page>
  );
}
