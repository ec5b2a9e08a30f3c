import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { compact } from "../../../model/lists";
import { maskError } from "../../../model/masking/mask-error";
import { withoutPasswords } from "../../../model/masking/mask-url";
import { toStorable } from "../../../model/text/storable-text";
import { cutShort } from "../../../model/text/words";
import type { Observation, Pass } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { dueAt, isOverdue } from "../due";
import { hasFailed, type StoredExpectation } from "../read-expectations";
import { causeOf } from "./find-late";
import { expectationFacts, missedSentence, skipOffer } from "./missed";

const QUOTED_LENGTH = 200;

/** Its first line, masked as an error is. */
function quoted(message: string): string {
  const [line = ""] = maskError(withoutPasswords(message.trim())).split("\n");
  return toStorable(cutShort(line, QUOTED_LENGTH));
}

export function observeCheckIn({ now }: Pass, stored: StoredExpectation): Observation {
  const { name, reportedAt, reportedBy } = stored;
  const [failed, overdue] = [hasFailed(stored), isOverdue(stored, now)];
  const message = failed && stored.message ? quoted(stored.message) : undefined;
  const failure = `reported a failure ${formatDuration(now - (reportedAt?.getTime() ?? now))} ago${message ? `: "${message}"` : ""}.`;
  const why = failed
    ? `It ${failure}`
    : reportedAt
      ? "Nothing has reported since."
      : "Nothing has ever reported to it.";
  return {
    cause: causeOf(stored),
    severity: overdue ? "critical" : "warning",
    subject: { type: "check-in", name },
    summary: overdue ? `${missedSentence(stored, now)} ${why}` : `Check-in ${name} ${failure}`,
    reach: { began: Math.min(dueAt(stored), failed && reportedAt ? reportedAt.getTime() : Infinity) },
    evidence: {
      facts: compact<Fact>([
        message && { label: "Message", value: message, format: "code" },
        ...expectationFacts(stored),
        reportedAt && { label: "Last report", value: reportedAt.toISOString(), format: "time" },
        reportedBy && { label: "Reported by", value: reportedBy },
      ]),
      links: [{ label: "Check-ins", href: consoleUrl("/subscriptions") }],
    },
    remedies: [
      {
        id: "run-elsewhere",
        label: "Run it where it lives",
        preview: `Signalbox does not run ${name}. Mend it and run it there: its next check-in that is ok closes this.`,
      },
      skipOffer([stored]),
    ],
  };
}
