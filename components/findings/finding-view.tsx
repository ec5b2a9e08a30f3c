"use client";

import type { Finding } from "@/lib/features/findings/model/api";
import { API_PREFIX } from "@/lib/model/api/url";
import { Download, Rewind } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { WithTaskLinks } from "../task/with-task-links";
import {
  ButtonLink,
  DownloadLink,
  Elapsed,
  Link,
  MissingPage,
  Notice,
  Page,
  Panel,
  Time,
  TimeTaken,
} from "../ui";
import { AcknowledgeAndMute } from "./acknowledge-and-mute";
import { ActivityPanel } from "./activity-panel";
import { EvidencePanel } from "./evidence-panel";
import { SeverityBadge, StatusBadges, titleOf } from "./labels";
import { LeftoversPanel } from "./leftovers";
import { RelatedFindings } from "./related-findings";
import { RemedyButton } from "./remedy-button";
import { RunbookEntry } from "./runbook-view";

/** A fault starts before its finding opens, so the look-back takes in some time on each side. */
const MARGIN_MS = 10 * 60_000;

function lookBackUrl({ openedAt, closedAt }: Finding): string {
  const from = new Date(Date.parse(openedAt) - MARGIN_MS);
  return url("/look-back", { query: { from, to: closedAt && new Date(Date.parse(closedAt) + MARGIN_MS) } });
}

export function FindingView({ id }: { id: string }): ReactNode {
  const query = useLive("/findings/:id", { params: { id } });
  if (query.data) return <FindingPage finding={query.data} />;
  return (
    <MissingPage noun="finding" id={id} query={query}>
      The id is wrong, or it closed too long ago. See the <Link href={url("/findings")}>others</Link>.
    </MissingPage>
  );
}

function Remedies({ finding }: { finding: Finding }): ReactNode {
  if (finding.remedies.length === 0 || finding.clearingSince || finding.closedAt) return null;
  return (
    <Panel title="Remedies" note="The best first" flush>
      <ul className="divide-y">
        {finding.remedies.map((remedy, index) => (
          <li key={remedy.id} className="flex flex-wrap items-center gap-x-6 gap-y-2 px-3 py-2.5">
            <p className="min-w-0 grow basis-72 wrap-anywhere">
              {remedy.type === "advice" && !remedy.href && <strong>{remedy.label}. </strong>}
              {remedy.preview}
            </p>
            <RemedyButton finding={finding} remedy={remedy} main={index === 0} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function FindingPage({ finding }: { finding: Finding }): ReactNode {
  const { id, kind, cause, summary, openedAt, closedAt, release, leftovers } = finding;
  const description = (
    <span className="mt-0.5 flex flex-wrap items-center gap-x-2 gap-y-1">
      <SeverityBadge finding={finding} /> <StatusBadges finding={finding} />
      <span className="text-xs">
        Finding #{id}, opened at <Time at={openedAt} />
        {release && (
          <>
            {" "}
            under release <span className="font-mono wrap-anywhere">{release}</span>
          </>
        )}
        {!closedAt && (
          <>
            {" "}
            (<Elapsed since={openedAt} /> ago)
          </>
        )}
      </span>
    </span>
  );
  const actions = (
    <>
      <ButtonLink icon={Rewind} href={lookBackUrl(finding)}>
        Look back
      </ButtonLink>
      <DownloadLink
        icon={Download}
        title="The post-mortem, as Markdown"
        href={url(`${API_PREFIX}/findings/:id/report`, { params: { id } })}
      >
        Export
      </DownloadLink>
      <AcknowledgeAndMute finding={finding} />
    </>
  );
  return (
    <Page title={titleOf(kind)} description={description} actions={actions}>
      {closedAt && (
        <>
          <Notice tone={leftovers ? "warn" : "ok"}>
            This closed at <Time at={closedAt} />, after <TimeTaken from={openedAt} to={closedAt} />
            {leftovers && ", and has left work undone"}. The evidence is how it stood at its worst.
          </Notice>
          {/* An old alert's link must not reassure while the same fault is back. */}
          <RelatedFindings about={(other) => other.cause === cause && other.id !== id} />
        </>
      )}
      <p className="max-w-4xl text-base font-medium wrap-anywhere">
        <WithTaskLinks text={summary} />
      </p>
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="flex min-w-0 flex-col gap-4">
          {leftovers && <LeftoversPanel finding={finding} leftovers={leftovers} />}
          <Remedies finding={finding} />
          <EvidencePanel finding={finding} />
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          <Panel title="Runbook">
            <RunbookEntry kind={kind} />
          </Panel>
          <ActivityPanel finding={finding} />
        </div>
      </div>
    </Page>
  );
}
