import { LEAVE_PGLITE, PGLITE_LIMITS } from "@/lib/model/pglite";
import type { ReactNode } from "react";
import { useSession } from "../api/use-session";
import { Notice } from "../ui";

export function PgliteNotice(): ReactNode {
  if (!useSession()?.pglite) return null;
  return (
    <div className="mb-3">
      <Notice tone="warn">
        <details>
          <summary className="cursor-pointer">
            This database is PGlite, which is for trying Signalbox out. See what it cannot do.
          </summary>
          <ul className="my-1 list-disc pl-5">
            {PGLITE_LIMITS.map((limit) => (
              <li key={limit}>{limit}</li>
            ))}
          </ul>
          {LEAVE_PGLITE}
        </details>
      </Notice>
    </div>
  );
}
