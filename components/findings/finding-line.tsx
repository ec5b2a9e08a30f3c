import type { Finding } from "@/lib/features/findings/model/api";
import type { ReactNode } from "react";
import { findingUrl } from "../api/url";
import { Link } from "../ui";
import { SeverityBadge, StatusBadges } from "./labels";

/** A finding in one line, with a button or two after it. */
export function FindingLine({ finding, children }: { finding: Finding; children?: ReactNode }): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2">
      <SeverityBadge finding={finding} />
      <p className="min-w-0 grow basis-64 wrap-anywhere">
        <Link href={findingUrl(finding.id)}>{finding.summary}</Link>
      </p>
      <StatusBadges finding={finding} />
      {children}
    </li>
  );
}
