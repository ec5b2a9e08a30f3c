import type { Expectation } from "@/lib/features/expectations/model/api";
import type { ReactNode } from "react";
import { Badge, TONE_ICON } from "../ui";

export function ExpectationBadge({ expectation: { state } }: { expectation: Expectation }): ReactNode {
  if (state === "pending") return <Badge>Not due yet</Badge>;
  const tone = state === "met" ? "ok" : "bad";
  return (
    <Badge tone={tone} icon={TONE_ICON[tone]}>
      {{ met: "On time", overdue: "Overdue", failed: "Failed" }[state]}
    </Badge>
  );
}
