import type { ReactNode } from "react";
import { LoadedPanel } from "../ui";
import { AcknowledgeAndMute } from "./acknowledge-and-mute";
import { FindingCard } from "./finding-card";
import { FindingLine } from "./finding-line";
import { LeftoverCards } from "./leftovers";
import { isMuted, useLeftovers, useOpenFindings } from "./use-findings";

/** More cards than this would bury the rest of the page, so later findings get a line each. */
const MOST_CARDS = 4;

/**
 * Every open finding, the gravest first, and then what closed ones have left. `whenClear` stands in while each open one
 * is muted, or there is none.
 */
export function OpenFindings({ whenClear }: { whenClear: (muted: number) => ReactNode }): ReactNode {
  const query = useOpenFindings();
  const leftovers = useLeftovers();
  const open = query.data?.items ?? [];
  const cards = open.filter((finding) => !isMuted(finding)).slice(0, MOST_CARDS);
  const lines = open.filter((finding) => !cards.includes(finding));
  return (
    <section aria-label="Open findings" className="flex flex-col gap-2">
      {!query.data ? <LoadedPanel query={query} rows={1} /> : cards.length === 0 && whenClear(lines.length)}
      {cards.map((finding) => (
        <FindingCard key={finding.id} finding={finding} />
      ))}
      {lines.length > 0 && (
        <ul className="max-h-96 divide-y overflow-y-auto rounded-lg border bg-surface">
          {lines.map((finding) => (
            <FindingLine key={finding.id} finding={finding}>
              {isMuted(finding) && <AcknowledgeAndMute finding={finding} variant="ghost" />}
            </FindingLine>
          ))}
        </ul>
      )}
      <LeftoverCards page={leftovers.data} />
    </section>
  );
}
