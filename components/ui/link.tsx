"use client";

import { mayOpen } from "@/lib/server/access/model/session";
import clsx from "clsx";
import NextLink from "next/link";
import { type ComponentProps, type FC, type ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { jobUrl, pagePath, taskUrl, url, type RangeParts } from "../api/url";

/** `href` comes from `url()`. Links are not prefetched, since a live table would do it for every row. One to a page that an analyst may not open is text for them. */
export function Link({ className, ...props }: ComponentProps<typeof NextLink>): ReactNode {
  const { href, children, title, translate } = props;
  if (
    useIsAnalyst() &&
    typeof href === "string" &&
    href.startsWith("/") &&
    !mayOpen("analyst", pagePath(href.replace(/[?#].*/, "")))
  )
    return (
      <span className={className} title={title} translate={translate}>
        {children}
      </span>
    );
  return (
    <NextLink
      prefetch={false}
      className={clsx(
        "underline decoration-edge underline-offset-3 hover:text-busy hover:decoration-busy",
        className,
      )}
      {...props}
    />
  );
}

export function JobLink({ id }: { id: string }): ReactNode {
  return (
    <Link href={jobUrl(id)} className="font-mono text-xs">
      #{id}
    </Link>
  );
}

interface TaskLinkProps {
  name: string;
  range?: RangeParts;
  className?: string;
}

export function TaskLink({ name, range, className }: TaskLinkProps): ReactNode {
  return (
    <Link translate="no" href={taskUrl(name, range)} className={className}>
      {name}
    </Link>
  );
}

/** A link to the view that shows one named thing, which it picks by this filter. */
function linkByName(path: string, filter: string): FC<{ name: string; className?: string }> {
  return function NameLink({ name, className }): ReactNode {
    return (
      <Link translate="no" href={url(path, { query: { [filter]: name } })} className={className}>
        {name}
      </Link>
    );
  };
}

export const QueueLink = linkByName("/queues", "q");
export const NodeLink = linkByName("/workers", "node");
export const RuleLink = linkByName("/rules", "q");
