import type { JobError } from "@/lib/model/jobs/evidence";
import { errorHeading, errorLines, errorTrace, innerErrors, omittedNote } from "@/lib/model/text/error-text";
import type { ReactNode } from "react";
import { Badge, Code, CopyButton, Panel } from "../ui";

/** Frames of Node, of packages and of the worker recede, so that the user's own stand out. */
const FOREIGN_FRAME = /node:|node_modules|\/dist\/worker\.js/;

interface ErrorPanelProps {
  error: JobError;
  title?: string;
  /** What to know before reading it. */
  children?: ReactNode;
}

export function ErrorPanel({ error, title = "Error", children }: ErrorPanelProps): ReactNode {
  return (
    <Panel
      title={title}
      note={
        (error.step ?? error.code) && (
          <>
            {error.step && (
              <>
                in step <Code>{error.step}</Code>{" "}
              </>
            )}
            {error.code && <Badge>{error.code}</Badge>}
          </>
        )
      }
      actions={<CopyButton what="error" text={() => errorLines(error).join("\n")} />}
      flush
    >
      {children}
      <ErrorTrace error={error} label={`${title} and its trace`} />
    </Panel>
  );
}

export function ErrorTrace({ error, label }: { error: JobError; label: string }): ReactNode {
  return (
    <div
      tabIndex={0}
      role="group"
      aria-label={label}
      className="max-h-96 overflow-y-auto p-3 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap -outline-offset-2"
    >
      <ErrorTree error={error} />
    </div>
  );
}

function ErrorTree({ error, label }: { error: JobError; label?: string }): ReactNode {
  const trace = errorTrace(error);
  return (
    <>
      <p className="font-semibold text-bad">
        {label && <span className="text-muted">{label}: </span>}
        {errorHeading(error)}
        {label && error.code && <span className="text-muted"> ({error.code})</span>}
      </p>
      {trace &&
        trace.split("\n").map((line, index) => (
          <p key={index} className={FOREIGN_FRAME.test(line) ? "text-muted" : "font-medium"}>
            {line}
          </p>
        ))}
      {innerErrors(error).map((inner) => (
        <div key={inner.label} className="mt-2 border-l-2 border-edge pl-3">
          <ErrorTree {...inner} />
        </div>
      ))}
      {error.omitted && <p className="mt-2 text-muted">{omittedNote(error.omitted)}</p>}
    </>
  );
}
