import { hotLines, type HotLine } from "@/lib/model/jobs/hot-lines";
import type { Profile } from "@/lib/model/jobs/profile";
import { ZoomIn, ZoomOut } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { formatShare } from "../../look-back/format";
import { Button, Kbd } from "../../ui";
import { FlameGraph } from "./flame-graph";
import { nameOf, ownerOf, placeOf, toFlames, type Flame } from "./flames";
import { SampledSource } from "./sampled-source";

const MOST_LINES = 6;

/** The widest frame in which a line ran. */
function flameOf(flames: Flame[], { file, line }: HotLine): Flame | undefined {
  const has = ({ node: { callFrame, positionTicks } }: Flame): boolean =>
    callFrame.url === file &&
    (callFrame.lineNumber + 1 === line || positionTicks?.some((each) => each.line === line) === true);
  return flames.filter(has).sort((a, b) => b.total - a.total)[0];
}

/** The line of a function that took the most time, or else its first. */
function busiestLine({ node }: Flame): number {
  return node.positionTicks?.toSorted((a, b) => b.ticks - a.ticks)[0]?.line ?? node.callFrame.lineNumber + 1;
}

export function ProfileView({ profile }: { profile: Profile }): ReactNode {
  const flames = useMemo(() => toFlames(profile), [profile]);
  const hot = useMemo(() => hotLines(profile), [profile]);
  const choiceOf = (line?: HotLine): { flame?: Flame; line?: number } =>
    line ? { flame: flameOf(flames, line), line: line.line } : {};
  const [choice, setChoice] = useState(() => choiceOf(hot[0]));
  const [zoomed, setZoomed] = useState<Flame>();
  const [root] = flames;
  if (!root?.total) return null;

  const [zoom, chosen, samples] = [zoomed ?? root, choice.flame ?? root, profile.samples.length];
  const owner = ownerOf(chosen);
  const source = owner && { file: owner.node.callFrame.url, line: choice.line ?? busiestLine(owner) };
  function zoomTo(flame: Flame): void {
    setZoomed(flame);
    if (flame !== chosen && flame !== root) setChoice({ flame });
  }
  return (
    <div className="@container">
      <FlameGraph
        {...{ root, zoom, chosen, samples }}
        onChoose={(flame) => setChoice({ flame })}
        onZoom={zoomTo}
      />
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 border-t px-3 py-1.5">
        <p className="min-w-0 grow basis-64 wrap-anywhere">
          <span translate="no" className="font-mono text-xs">
            <strong>{nameOf(chosen)}</strong> {placeOf(chosen)}
          </span>{" "}
          <span className="ml-1 text-muted">
            took {formatShare(chosen.total / samples)} of the time, and{" "}
            {formatShare(chosen.node.hitCount / samples)} in itself
          </span>
        </p>
        <p className="text-xs text-muted max-lg:hidden">
          Arrows move, <Kbd>Enter</Kbd> zooms in, <Kbd>Esc</Kbd> out
        </p>
        <span className="flex gap-1.5">
          <Button size="sm" icon={ZoomIn} aria-label="Zoom in to this frame" onClick={() => zoomTo(chosen)} />
          <Button size="sm" icon={ZoomOut} aria-label="Show the whole graph" onClick={() => zoomTo(root)} />
        </span>
      </div>
      {hot.length > 0 && (
        <div className="grid border-t @2xl:min-h-65 @2xl:grid-cols-[minmax(0,1fr)_20rem]">
          <div className="min-w-0 @max-2xl:border-b @2xl:border-r">
            {source ? (
              <SampledSource profile={profile} hot={hot} {...source} />
            ) : (
              <p className="p-3 text-muted">
                Choose a frame in colour, which is your own code, to see its source.
              </p>
            )}
          </div>
          <div className="min-w-0 p-1.5">
            <h3 className="px-1.5 py-1 text-xs font-medium text-muted">Hottest lines</h3>
            <ol aria-label="Hottest lines">
              {hot.slice(0, MOST_LINES).map((each) => (
                <li key={`${each.file}:${each.line}`}>
                  <button
                    type="button"
                    aria-pressed={each.file === source?.file && each.line === source.line}
                    onClick={() => {
                      setZoomed(root);
                      setChoice(choiceOf(each));
                    }}
                    className="flex w-full gap-3 rounded-md px-1.5 py-1.5 text-left text-xs -outline-offset-2 hover:bg-canvas aria-pressed:bg-sunken"
                  >
                    <span className="w-10 shrink-0 text-right font-medium">{formatShare(each.share)}</span>
                    <span translate="no" className="min-w-0 font-mono wrap-anywhere">
                      {each.file}:{each.line} <span className="text-muted">{each.function}</span>
                    </span>
                  </button>
                </li>
              ))}
            </ol>
          </div>
        </div>
      )}
    </div>
  );
}
