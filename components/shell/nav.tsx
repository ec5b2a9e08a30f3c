"use client";

import type { Overview } from "@/lib/features/overview/model";
import { formatCount } from "@/lib/model/text/words";
import NextLink from "next/link";
import { usePathname } from "next/navigation";
import { useEffect, useRef, type ReactNode } from "react";
import { pagePath, url } from "../api/url";
import { useUnmutedFindings } from "../findings/use-findings";
import { useOverview } from "../overview/use-overview";
import { Badge } from "../ui";
import { useViews } from "./use-views";

function NavCount({ path, overview }: { path: string; overview: Overview }): ReactNode {
  const { failedJobs, failedDeliveries, missedDeliveries, queueLength, running } = overview;
  const plain = (text: string): ReactNode => (
    <span className="px-1.5 text-xs font-normal text-muted">{text}</span>
  );
  const bad = (count: number, capped: boolean, title: string): ReactNode =>
    count > 0 && (
      <Badge tone="bad" title={title}>
        {formatCount(count, capped)} failed
      </Badge>
    );
  if (path === "/transactions") return running > 0 && plain(formatCount(running));
  if (path === "/triggers")
    return queueLength.count > 0 && plain(formatCount(queueLength.count, queueLength.capped));
  if (path === "/history")
    return bad(failedJobs.count, failedJobs.capped, "In the last hour and not rerun, apart from deliveries");
  if (path === "/deliveries")
    return bad(
      failedDeliveries.count + missedDeliveries.count,
      failedDeliveries.capped || missedDeliveries.capped,
      "Failed or missed in the last seven days",
    );
  return null;
}

/** Unlike the other counts, it shows on a phone and is read out. */
function FindingCount(): ReactNode {
  const findings = useUnmutedFindings();
  if (findings.length === 0) return null;
  const tone = findings.some(({ severity }) => severity === "critical") ? "bad" : "warn";
  return (
    <span className="-mr-1 ml-auto flex">
      <Badge tone={tone}>{findings.length} open</Badge>
    </span>
  );
}

/** A column beside the page, or on a narrow screen a row that scrolls. */
export function Nav(): ReactNode {
  const pathname = pagePath(usePathname());
  const overview = useOverview(2000).data;
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    const current = list.current?.querySelector<HTMLElement>("[aria-current]");
    if (current) list.current?.scrollTo({ left: current.offsetLeft - 120 });
  }, [pathname]);
  return (
    <nav
      ref={list}
      aria-label="Views"
      className="flex gap-0.5 overflow-x-auto p-2 max-lg:py-1.5 lg:sticky lg:top-12 lg:h-[calc(100dvh-3rem)] lg:flex-col"
    >
      {useViews().map(({ name, path, icon: Icon }) => (
        <NextLink
          key={path}
          href={url(path)}
          prefetch={false}
          aria-current={pathname === path || pathname.startsWith(`${path}/`) ? "page" : undefined}
          className="flex h-8 shrink-0 items-center gap-2 rounded-md px-2 font-medium text-muted hover:text-ink aria-[current]:bg-sunken aria-[current]:text-ink"
        >
          <Icon aria-hidden className="size-4 shrink-0" />
          {name}
          {path === "/findings" && <FindingCount />}
          <span aria-hidden className="-mr-1 ml-auto flex empty:hidden max-lg:hidden">
            {overview && <NavCount path={path} overview={overview} />}
          </span>
        </NextLink>
      ))}
    </nav>
  );
}
