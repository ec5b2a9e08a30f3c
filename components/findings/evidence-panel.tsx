import type { Fact as FactData, Finding } from "@/lib/features/findings/model/api";
import { formatBytes } from "@/lib/model/text/bytes";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { ButtonLink, Code, Duration, Fact, Facts, formatRate, Link, Panel, Time } from "../ui";
import { CodeLocation } from "./code-location";
import { LockHolder } from "./lock-holder";

function valueOf({ value, format }: FactData): ReactNode {
  if (format === "duration") return <Duration ms={Number(value)} />;
  if (format === "bytes") return formatBytes(Number(value));
  if (format === "time") return <Time at={String(value)} />;
  if (format === "code") return <Code>{value}</Code>;
  return typeof value === "number" ? formatRate(value) : value;
}

/** An error or a statement would be unreadable in a column as narrow as a figure's. */
const LONG_TEXT = 40;

export function EvidencePanel({ finding: { evidence, seenAt } }: { finding: Finding }): ReactNode {
  const { facts, links, code, holder } = evidence;
  return (
    <Panel
      title="Evidence"
      note={
        <>
          As of <Time at={seenAt} />
        </>
      }
    >
      <div className="flex flex-col gap-3">
        {code && <CodeLocation code={code} />}
        {holder && <LockHolder holder={holder} />}
        {facts.length > 0 && (
          <Facts>
            {facts.map((fact, index) => (
              <Fact key={index} label={fact.label} wide={String(fact.value).length > LONG_TEXT}>
                {fact.href ? <Link href={url(fact.href)}>{valueOf(fact)}</Link> : valueOf(fact)}
              </Fact>
            ))}
          </Facts>
        )}
        {links.length > 0 && (
          <div className="flex flex-wrap gap-1.5">
            {links.map(({ label, href }) => (
              <ButtonLink key={`${label} ${href}`} size="sm" href={url(href)} className="max-w-full">
                <span className="truncate">{label}</span>
              </ButtonLink>
            ))}
          </div>
        )}
      </div>
    </Panel>
  );
}
