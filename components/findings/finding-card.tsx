import type { Finding } from "@/lib/features/findings/model/api";
import clsx from "clsx";
import type { ReactNode } from "react";
import { findingUrl } from "../api/url";
import { WithTaskLinks } from "../task/with-task-links";
import { ButtonLink, Elapsed, Link, Time } from "../ui";
import { AcknowledgeAndMute } from "./acknowledge-and-mute";
import { CodeLocation } from "./code-location";
import { SeverityBadge, StatusBadges, titleOf } from "./labels";
import { LockHolder } from "./lock-holder";
import { RemedyButton } from "./remedy-button";

const EDGES = { critical: "border-l-bad", warning: "border-l-warn" };

/** An open finding: what is wrong, the line at fault, and what to press. */
export function FindingCard({ finding }: { finding: Finding }): ReactNode {
  const { id, kind, severity, summary, openedAt, clearingSince, evidence, applied } = finding;
  const { code, holder } = evidence;
  const [best, second] = clearingSince ? [] : finding.remedies;
  const done = applied.at(-1);
  return (
    <article
      aria-label={titleOf(kind)}
      className={clsx(
        "grid gap-x-6 gap-y-3 rounded-lg border border-l-4 bg-surface p-3 md:px-4",
        clearingSince ? "border-l-ok" : EDGES[severity],
        (code ?? holder) && "xl:grid-cols-2 xl:grid-rows-[1fr_auto]",
      )}
    >
      <div className="flex min-w-0 flex-col gap-1.5">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <SeverityBadge finding={finding} />
          <h2 className="font-semibold">
            <Link href={findingUrl(id)}>{titleOf(kind)}</Link>
          </h2>
          <span className="text-xs text-muted">
            since <Time at={openedAt} /> (<Elapsed since={openedAt} />)
          </span>
          <StatusBadges finding={finding} />
        </div>
        <p className={clsx("max-w-4xl text-base wrap-anywhere", clearingSince && "text-muted")}>
          <WithTaskLinks text={summary} />
        </p>
        {best?.type === "advice" && <p className="max-w-4xl wrap-anywhere text-muted">{best.preview}</p>}
        {done && (
          <p className="wrap-anywhere text-muted">
            <span className="font-medium text-ink">{done.by}</span> at <Time at={done.at} />: {done.message}
          </p>
        )}
      </div>
      {(code ?? holder) && (
        <div className="flex min-w-0 flex-col gap-2 xl:row-span-2">
          {code && <CodeLocation code={code} around={2} />}
          {holder && <LockHolder holder={holder} />}
        </div>
      )}
      <div className="flex min-w-0 flex-wrap items-center gap-1.5">
        {best && <RemedyButton finding={finding} remedy={best} main />}
        {second && !(code ?? holder) && <RemedyButton finding={finding} remedy={second} />}
        <ButtonLink href={findingUrl(id)}>Details</ButtonLink>
        {!clearingSince && <AcknowledgeAndMute finding={finding} variant="ghost" />}
      </div>
    </article>
  );
}
