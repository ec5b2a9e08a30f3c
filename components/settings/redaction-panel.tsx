import { REDACTED } from "@/lib/model/masking/redaction";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Code, Loaded, Panel } from "../ui";

function Keys({ label, option, keys }: { label: string; option?: string; keys: string[] }): ReactNode {
  return (
    <>
      <dt className="text-muted">
        {label} {option && <Code>{option}</Code>}
      </dt>
      <dd className="flex min-w-0 flex-wrap gap-1.5">
        {keys.length === 0 ? "None" : [...new Set(keys)].map((key) => <Code key={key}>{key}</Code>)}
      </dd>
    </>
  );
}

export function RedactionPanel(): ReactNode {
  return (
    <Panel title="Redacted keys" note="Set in the config">
      <Loaded query={useLive("/access")} rows={3}>
        {({ secretWords, redact, reveal }) => (
          <div className="flex flex-col gap-3">
            <dl className="grid gap-x-4 gap-y-2 sm:grid-cols-[auto_1fr]">
              <Keys label="Keys with the words" keys={secretWords} />
              <Keys label="Added by" option="redact" keys={redact} />
              <Keys label="Shown by" option="reveal" keys={reveal} />
            </dl>
            <p className="text-muted">
              Their values show as {REDACTED} in every view, export and alert, and no search finds them. Tasks
              get the real ones. Keys such as <Code>max_tokens</Code> and <Code>nextPageToken</Code> are
              spared.
            </p>
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
