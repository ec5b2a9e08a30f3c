import { CircleCheck, CircleX } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Time } from "../ui";

interface OutcomeProps {
  last: { at: string; error: string | null } | null;
  /** The word for a success. */
  done: string;
  children?: ReactNode;
}

/** How the latest try went, with the whole of its error. */
export function Outcome({ last, done, children }: OutcomeProps): ReactNode {
  if (!last) return <span className="text-muted">Not yet{children}</span>;
  return (
    <div className="py-1 whitespace-normal wrap-anywhere">
      <Badge tone={last.error ? "bad" : "ok"} icon={last.error ? CircleX : CircleCheck}>
        {last.error ? "Failed" : done}
      </Badge>{" "}
      <Time at={last.at} />
      {children}
      {last.error && <div className="text-xs text-muted">{last.error}</div>}
    </div>
  );
}
