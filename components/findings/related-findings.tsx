import type { ReactNode } from "react";
import type { Finding } from "@/lib/features/findings/model/api";
import { FindingLine } from "./finding-line";
import { RemedyButton } from "./remedy-button";
import { useOpenFindings } from "./use-findings";

const MOST = 3;

/** Points from a view to the open findings about what it shows. Nothing, when there are none. */
export function RelatedFindings({ about }: { about: (finding: Finding) => boolean }): ReactNode {
  const related = useOpenFindings().data?.items.filter(about).slice(0, MOST) ?? [];
  if (related.length === 0) return null;
  return (
    <ul aria-label="Related findings" className="divide-y rounded-lg border bg-surface">
      {related.map((finding) => {
        const [best] = finding.clearingSince ? [] : finding.remedies;
        return (
          <FindingLine key={finding.id} finding={finding}>
            {best?.type === "action" && <RemedyButton finding={finding} remedy={best} main />}
          </FindingLine>
        );
      })}
    </ul>
  );
}
