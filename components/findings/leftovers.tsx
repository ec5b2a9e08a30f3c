import { WithTaskLinks } from "../task/with-task-links";
import type { Finding } from "@/lib/features/findings/model/api";
import { NOUNS, type Leftovers } from "@/lib/features/findings/model/leftovers";
import type { Page } from "@/lib/model/api/common";
import { counted } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { findingUrl, url } from "../api/url";
import { Badge, ButtonLink, Link, Panel, StateBadge, Time, TONE_ICON } from "../ui";
import { titleOf } from "./labels";
import { RemedyButton } from "./remedy-button";

function LeftoverRemedies({ finding }: { finding: Finding }): ReactNode {
  return finding.remedies.map((remedy, index) => (
    <RemedyButton key={remedy.id} finding={finding} remedy={remedy} main={index === 0} />
  ));
}

function LeftoverCard({ finding }: { finding: Finding }): ReactNode {
  const { id, kind, summary, closedAt, leftovers } = finding;
  return (
    <li className="flex flex-col gap-1.5 rounded-lg border border-l-4 border-l-warn bg-surface p-3 md:px-4">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Badge tone="warn" icon={TONE_ICON.warn}>
          Left over
        </Badge>
        <h2 className="font-semibold">
          <Link href={findingUrl(id)}>{titleOf(kind)}</Link>
        </h2>
        <span className="text-xs text-muted">
          closed at <Time at={closedAt} />
        </span>
      </div>
      <p className="max-w-4xl text-base wrap-anywhere">
        <WithTaskLinks text={leftovers?.summary ?? ""} />
      </p>
      <p className="line-clamp-2 max-w-4xl wrap-anywhere text-muted">At its worst: {summary}</p>
      <div className="mt-1.5 flex min-w-0 flex-wrap items-center gap-1.5">
        <LeftoverRemedies finding={finding} />
        <ButtonLink href={findingUrl(id)}>Details</ButtonLink>
      </div>
    </li>
  );
}

/** The latest closed findings that have left work undone. Nothing, when there are none. */
export function LeftoverCards({ page }: { page: Page<Finding> | undefined }): ReactNode {
  if (!page || (page.items.length === 0 && !page.nextCursor)) return null;
  return (
    <ul aria-label="Left over" className="flex flex-col gap-2">
      {page.items.map((finding) => (
        <LeftoverCard key={finding.id} finding={finding} />
      ))}
      {page.nextCursor && (
        <li className="px-1 text-muted">
          Earlier findings may have left more.{" "}
          <Link href={url("/findings", { query: { leftovers: true } })} className="underline">
            See all that have
          </Link>
        </li>
      )}
    </ul>
  );
}

function Row({
  state,
  href,
  children,
}: {
  state: Leftovers["groups"][number]["state"] | "held";
  href: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="flex items-center gap-3">
      <span className="w-24 shrink-0">
        <StateBadge state={state} />
      </span>
      <Link href={url(href)} className="min-w-0 py-0.5 wrap-anywhere">
        {children}
      </Link>
    </li>
  );
}

export function LeftoversPanel({
  finding,
  leftovers,
}: {
  finding: Finding;
  leftovers: Leftovers;
}): ReactNode {
  const { summary, groups, held, capped } = leftovers;
  return (
    <Panel title="Left over">
      <div className="flex flex-col gap-3">
        <p className="text-base wrap-anywhere">
          <WithTaskLinks text={summary} />
        </p>
        <ul className="flex flex-col gap-1">
          {groups.map(({ target, name, state, count, href }) => (
            <Row key={`${target} ${state} ${name}`} state={state} href={href}>
              {counted(count, NOUNS[target], capped)} of {name}
            </Row>
          ))}
          {held.map(({ type, name, count, capped, by, at, href }) => (
            <Row key={`${type} ${name}`} state="held" href={href}>
              {counted(count, "job", capped)} of {type} {name}, by {by} since <Time at={at} />
            </Row>
          ))}
        </ul>
        <div className="flex flex-wrap gap-1.5">
          <LeftoverRemedies finding={finding} />
        </div>
      </div>
    </Panel>
  );
}
