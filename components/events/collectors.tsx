"use client";

import type { CollectorView } from "@/lib/features/events/model/api";
import { plural } from "@/lib/model/text/words";
import { parseAsBoolean, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Button, Loaded } from "../ui";
import { CollectorPanel } from "./collector-panel";

const endedWell = ({ state, dropped, buffered }: CollectorView): boolean =>
  state !== "running" && dropped === 0 && buffered === 0;

export function Collectors(): ReactNode {
  const query = useLive("/collectors");
  const [showAll, setShowAll] = useQueryState("ended", parseAsBoolean.withDefault(false));
  return (
    <Loaded query={query} rows={6}>
      {({ items, nextCursor }) => {
        const ended = items.filter(endedWell).length;
        return (
          <>
            <div className="grid grid-cols-[repeat(auto-fit,minmax(min(22rem,100%),1fr))] gap-4">
              {items
                .filter((collector) => showAll || !endedWell(collector))
                .map((collector) => (
                  <CollectorPanel key={collector.id} collector={collector} />
                ))}
            </div>
            {nextCursor && (
              <p className="text-muted">
                These are the first {items.length} collectors. The figures above count all.
              </p>
            )}
            {ended > 0 && (
              <Button
                size="sm"
                variant="ghost"
                className="-my-2 self-start"
                onClick={() => void setShowAll(!showAll)}
              >
                {showAll ? "Hide" : "Show"} {plural(ended, "collector")} that ended with no drops
              </Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
