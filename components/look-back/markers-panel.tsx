import type { Marker, Markers } from "@/lib/features/look-back/model/api";
import { formatDuration } from "@/lib/model/duration";
import { Hand, Rocket, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { findingUrl, url } from "../api/url";
import { auditTarget } from "../audit/columns";
import type { ChartMark } from "../charts/marks";
import { Link, Loaded, Panel, ReleaseName, sentenceCase, Time, type Loadable } from "../ui";
import type { ShownRange } from "./use-range";

function toMark(marker: Marker): ChartMark {
  const at = Date.parse(marker.at);
  if (marker.type === "deploy")
    return { at, icon: Rocket, color: "var(--color-busy)", label: `Deploy of ${marker.release}` };
  if (marker.type === "action") {
    const label = `${marker.action} ${marker.name ?? marker.target ?? ""} by ${marker.actor}`;
    return { at, icon: Hand, color: "var(--color-muted)", label };
  }
  const color = marker.severity === "critical" ? "var(--color-bad)" : "var(--color-warn)";
  const until = marker.closedAt ? Date.parse(marker.closedAt) : Infinity;
  return { at, until, icon: TriangleAlert, color, label: marker.summary };
}

/** Findings first, since where marks crowd a chart the earlier ones keep their icons. */
export function toMarks(markers: readonly Marker[]): ChartMark[] {
  return ["finding", "deploy", "action"].flatMap((type) =>
    markers.filter((each) => each.type === type).map(toMark),
  );
}

const AROUND_MS = 30 * 60_000;

function Description({ marker }: { marker: Marker }): ReactNode {
  const at = Date.parse(marker.at);
  if (marker.type === "deploy") {
    const query = { from: new Date(at - AROUND_MS), to: new Date(at + AROUND_MS) };
    return (
      <>
        <span className="font-medium">Deploy</span> of <ReleaseName release={marker.release} />.{" "}
        <Link href={url("/look-back", { query })}>Before and after</Link>
      </>
    );
  }
  if (marker.type === "action") {
    const query = { action: marker.action, from: new Date(at), to: new Date(at + 1000) };
    return (
      <>
        <Link href={url("/audit", { query })} className="font-medium">
          {marker.action}
        </Link>{" "}
        {auditTarget(marker, marker.name)} by {marker.actor}
      </>
    );
  }
  return (
    <>
      <Link href={findingUrl(marker.id)} className="font-medium">
        {sentenceCase(marker.kind)}
      </Link>{" "}
      <span className="text-muted">
        {marker.severity},{" "}
        {marker.closedAt ? `for ${formatDuration(Date.parse(marker.closedAt) - at)}` : "still open"}.
      </span>{" "}
      {marker.summary}
    </>
  );
}

export function MarkersPanel({ query, shown }: { query: Loadable<Markers>; shown: ShownRange }): ReactNode {
  const note = query.data?.capped ? (
    <>
      Only the latest 200 of each type. Narrow the range, or see the{" "}
      <Link href={url("/audit", { query: { from: shown.from, to: shown.to } })}>audit log</Link>.
    </>
  ) : (
    "Findings, deploys and operators' actions"
  );
  return (
    <Panel title="What happened" note={note} flush>
      <Loaded query={query} rows={2}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="px-3 py-3 text-muted">
              No finding was open, nothing was deployed and no operator acted.
            </p>
          ) : (
            <ol className="max-h-80 divide-y overflow-y-auto">
              {items.map((marker) => {
                const { icon: Icon, color } = toMark(marker);
                return (
                  <li key={marker.type + marker.id} className="flex gap-x-2 px-3 py-2 max-md:flex-wrap">
                    <Icon
                      role="img"
                      aria-label={sentenceCase(marker.type)}
                      color={color}
                      className="mt-0.5 size-3.5 shrink-0"
                    />
                    <span className="w-28 shrink-0 text-muted">
                      <Time at={marker.at} />
                    </span>
                    <span className="min-w-0 wrap-anywhere max-md:w-full">
                      <Description marker={marker} />
                    </span>
                  </li>
                );
              })}
            </ol>
          )
        }
      </Loaded>
    </Panel>
  );
}
