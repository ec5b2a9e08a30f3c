"use client";

import type { ReactNode } from "react";
import { Page } from "@/components/ui/page";
import { Panel } from "@/components/ui/panel";
import { ErrorState } from "@/components/ui/states";

export default function ErrorPage({ error, retry }: { error: unknown; retry: () => void }): ReactNode {
  return (
    <Page title="This view failed" description="The fault is in the console. Jobs are not affected.">
      <Panel>
        <ErrorState error={error} onRetry={retry} />
      </Panel>
    </Page>
  );
}
