import clsx from "clsx";
import NextLink from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { jobUrl, url } from "../api/url";

/** `href` comes from `url()`. Links are not prefetched, since a live table would do it for every row. */
export function Link({ className, ...props }: ComponentProps<typeof NextLink>): ReactNode {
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

export function TaskLink({ name }: { name: string }): ReactNode {
  return (
    <Link translate="no" href={url("/history", { query: { task: name } })}>
      {name}
    </Link>
  );
}

export function QueueLink({ name }: { name: string }): ReactNode {
  return (
    <Link translate="no" href={url("/queues", { query: { q: name } })}>
      {name}
    </Link>
  );
}

export function NodeLink({ name }: { name: string }): ReactNode {
  return (
    <Link translate="no" href={url("/workers", { query: { node: name } })}>
      {name}
    </Link>
  );
}

export function RuleLink({ name }: { name: string }): ReactNode {
  return (
    <Link translate="no" href={url("/rules", { query: { q: name } })}>
      {name}
    </Link>
  );
}
