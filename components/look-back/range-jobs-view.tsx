"use client";

import { SearchX } from "lucide-react";
import { useRouter, useSearchParams } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { Empty, Link, LoadedPanel, Page } from "../ui";

/** Look-back's links come here, and go on to the view that has their jobs at the time of the click. */
export function RangeJobsView(): ReactNode {
  const asked = Object.fromEntries(useSearchParams());
  const { from, to, queue, task, rule } = asked;
  const query = useLive("/look-back/jobs", { query: asked });
  const href = query.isFetchedAfterMount ? query.data?.href : undefined;
  const router = useRouter();
  useEffect(() => {
    if (href) router.replace(url(href));
  }, [href, router]);
  return (
    <Page title={`Jobs of ${rule ? `rule ${rule}` : (task ?? "a range")}`}>
      <LoadedPanel query={query} rows={4}>
        {() =>
          href === null && (
            <Empty icon={SearchX} title="None of its jobs from that time is kept">
              <Link href={url("/look-back", { query: { from, to, queue } })}>Look-back's figures</Link>{" "}
              outlive the jobs, which go at the end of their retention. A sync rule runs within a write, and
              has no jobs of its own.
            </Empty>
          )
        }
      </LoadedPanel>
    </Page>
  );
}
