import type { ReactNode } from "react";
import type { JobError } from "@/lib/model/evidence";
import { Badge } from "../ui/badge";
import { CopyButton } from "../ui/copy-button";
import { Panel } from "../ui/panel";

/** Frames of Node, of packages and of the worker recede, so that the user's own stand out. */
const FOREIGN_FRAME = /node:|node_modules|\/dist\/worker\.js/;

export function ErrorPanel({ error }: { error: JobError }): ReactNode {
  const heading = `${error.name}: ${error.message}`;
  const trace = error.stack?.startsWith(heading) ? error.stack.slice(heading.length + 1) : error.stack;
  return (
    <Panel
      title="Error"
      note={error.code && <Badge>{error.code}</Badge>}
      actions={<CopyButton what="error" text={() => `${heading}\n${trace ?? ""}`} />}
      flush
    >
      <div
        tabIndex={0}
        role="group"
        aria-label="Error and its trace"
        className="max-h-80 overflow-y-auto p-3 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap -outline-offset-2"
      >
        <p className="font-semibold text-bad">{heading}</p>
        {trace?.split("\n").map((line, index) => (
          <p key={index} className={FOREIGN_FRAME.test(line) ? "text-muted" : "font-medium"}>
            {line}
          </p>
        ))}
      </div>
    </Panel>
  );
}
