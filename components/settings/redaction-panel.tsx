import type { ReactNode } from "react";
import { REDACTED } from "@/lib/model/redaction";
import { Code } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Loaded } from "../ui/states";
import { useAccess } from "./use-settings";

export function RedactionPanel(): ReactNode {
  return (
    <Panel title="Redacted keys" note="Set in the config">
      <Loaded query={useAccess()} rows={1}>
        {({ redact }) =>
          redact.length === 0 ? (
            <p className="text-muted">
              None: payloads show as they are stored. To hide some values from every view, search and export,
              add <Code>{'redact: ["password"]'}</Code> to the config.
            </p>
          ) : (
            <div className="flex flex-col gap-1.5">
              <ul className="flex flex-wrap gap-1.5">
                {[...new Set(redact)].map((key) => (
                  <li key={key}>
                    <Code>{key}</Code>
                  </li>
                ))}
              </ul>
              <p className="text-muted">
                Their values show as {REDACTED} in every view and export, and no search finds them. Tasks get
                the real ones.
              </p>
            </div>
          )
        }
      </Loaded>
    </Panel>
  );
}
